/* jdk.internal.misc.Unsafe. A place is a base object and an offset; with a null base the offset is
 * an address. Nothing here polls between finding a place and using it. Argument 0 is the receiver.
 * Parking is with the threads, and defineClass0 in ClassLoader.c. */
#include "conversions.h"

#define NATIVE_CLASS "jdk/internal/misc/Unsafe"
#define PLACE_DESCRIPTOR "Ljava/lang/Object;J"

NATIVE_IGNORED(registerNatives);

static inline void *place_at(const Value *base_and_offset) {
    return (void *)((uintptr_t)address_of(base_and_offset[0].ref) + base_and_offset[1].bits);
}

/* --- Loads, stores and atomic updates --- */

#define PLACE(Type) ((Type *)place_at(&arguments[1]))

/* What follows a store: the write barrier, or nothing. */
#define MARK_CARD                                                                                  \
    if (arguments[1].ref) mark_card(PLACE(Ref))
#define NO_BARRIER

/* A value is read as `Type` and converted to `Result`; floating-point ones pass as their bits. The
 * descriptors set these apart from their overloads that take an address. */
#define ACCESSORS_IN_ORDER(Name, descriptor, Type, Result, barrier, order)                         \
    NATIVE_OVERLOAD(get##Name, "(" PLACE_DESCRIPTOR ")" descriptor) {                              \
        return long_value((Result)__atomic_load_n(PLACE(Type), order));                            \
    }                                                                                              \
    NATIVE_OVERLOAD(put##Name, "(" PLACE_DESCRIPTOR descriptor ")V") {                             \
        __atomic_store_n(PLACE(Type), (Type)arguments[3].bits, order);                             \
        barrier;                                                                                   \
        return NO_VALUE;                                                                           \
    }

#define ACCESSORS(Name, descriptor, Type, Result, barrier)                                         \
    ACCESSORS_IN_ORDER(Name, descriptor, Type, Result, barrier, __ATOMIC_RELAXED)                  \
    ACCESSORS_IN_ORDER(Name##Volatile, descriptor, Type, Result, barrier, __ATOMIC_SEQ_CST)

ACCESSORS(Boolean, "Z", uint8_t, bool, NO_BARRIER)
ACCESSORS(Byte, "B", int8_t, int8_t, NO_BARRIER)
ACCESSORS(Char, "C", uint16_t, uint16_t, NO_BARRIER)
ACCESSORS(Short, "S", int16_t, int16_t, NO_BARRIER)
ACCESSORS(Int, "I", int32_t, int32_t, NO_BARRIER)
ACCESSORS(Long, "J", int64_t, int64_t, NO_BARRIER)
ACCESSORS(Float, "F", uint32_t, uint32_t, NO_BARRIER)
ACCESSORS(Double, "D", int64_t, int64_t, NO_BARRIER)
ACCESSORS(Reference, "Ljava/lang/Object;", Ref, Ref, MARK_CARD)

#define ATOMIC_UPDATE(name, Type, barrier, result)                                                 \
    NATIVE(name) {                                                                                 \
        Type expected = (Type)arguments[3].bits;                                                   \
        Type seen = __sync_val_compare_and_swap(PLACE(Type), expected, (Type)arguments[4].bits);   \
        barrier;                                                                                   \
        return long_value(result);                                                                 \
    }

#define ATOMIC_UPDATES(Name, Type, barrier)                                                        \
    ATOMIC_UPDATE(compareAndSet##Name, Type, barrier, seen == expected)                            \
    ATOMIC_UPDATE(compareAndExchange##Name, Type, barrier, seen)

ATOMIC_UPDATES(Int, int32_t, NO_BARRIER)
ATOMIC_UPDATES(Long, int64_t, NO_BARRIER)
ATOMIC_UPDATES(Reference, Ref, MARK_CARD)

NATIVE(fullFence) {
    full_fence();
    return NO_VALUE;
}

NATIVE(getUncompressedObject) { return ref_value(ref_at(*(void **)arguments[1].bits)); }

/* The JDK calls these only if UnsafeConstants gives a size for cache line flushes. */
NATIVE_UNSUPPORTED(writeback0, "writing back cache lines")
NATIVE_UNSUPPORTED(writebackPreSync0, "writing back cache lines")
NATIVE_UNSUPPORTED(writebackPostSync0, "writing back cache lines")

/* --- Blocks of memory. The JDK has checked the sizes, and that no references are involved. --- */

NATIVE(allocateMemory0) { return long_value((intptr_t)malloc(arguments[1].bits)); }

NATIVE(reallocateMemory0) {
    return long_value((intptr_t)realloc((void *)arguments[1].bits, arguments[2].bits));
}

NATIVE(freeMemory0) {
    free((void *)arguments[1].bits);
    return NO_VALUE;
}

NATIVE(setMemory0) {
    memset(PLACE(char), arguments[4].i, arguments[3].bits);
    return NO_VALUE;
}

/* (source place, target place, size) */
static char *copy_memory(const Value *arguments) {
    return memmove(place_at(&arguments[3]), place_at(&arguments[1]), arguments[5].bits);
}

NATIVE(copyMemory0) {
    copy_memory(arguments);
    return NO_VALUE;
}

#define SWAP_ELEMENTS(bits, start, size)                                                           \
    for (size_t offset = 0; offset < (size); offset += bits / 8) {                                 \
        uint##bits##_t element;                                                                    \
        memcpy(&element, (start) + offset, sizeof element);                                        \
        element = __builtin_bswap##bits(element);                                                  \
        memcpy((start) + offset, &element, sizeof element);                                        \
    }

/* Swapping after the copy is right for overlapping blocks too. */
NATIVE(copySwapMemory0) {
    char *target = copy_memory(arguments);
    size_t size = arguments[5].bits;
    switch (arguments[6].j) {
    case 2: SWAP_ELEMENTS(16, target, size) break;
    case 4: SWAP_ELEMENTS(32, target, size) break;
    default: SWAP_ELEMENTS(64, target, size)
    }
    return NO_VALUE;
}

/* --- Layout --- */

static Value offset_value(const Field *field) {
    return field ? long_value(offset_in_object(field)) : NO_VALUE;
}

/* Null after a throw. */
static const Field *checked_field(Ref reflected, bool is_static) {
    const Field *field = field_of_reflected(reflected);
    if (HAS_ACCESS(field, ACC_STATIC) == is_static) return field;
    throw_illegal_argument(NULL);
    return NULL;
}

NATIVE(objectFieldOffset0) { return offset_value(checked_field(arguments[1].ref, false)); }
NATIVE(staticFieldOffset0) { return offset_value(checked_field(arguments[1].ref, true)); }

NATIVE(staticFieldBase0) {
    const Field *field = checked_field(arguments[1].ref, true);
    return mirror_value(field ? field->holder : NULL);
}

NATIVE(objectFieldOffset1) {
    SCOPED_TEXT name = string_text(arguments[2].ref);
    const Field *field = declared_field(class_of_mirror(arguments[1].ref), name, NULL);
    if (!field) throw_with_cause("java/lang/InternalError", NULL, 0);
    return offset_value(field);
}

static bool check_array_class(const Class *type) {
    if (!is_array(type)) throw_illegal_argument("not an array class");
    return is_array(type);
}

NATIVE(arrayBaseOffset0) {
    return int_value(check_array_class(class_of_mirror(arguments[1].ref)) ? ARRAY_BASE : 0);
}

NATIVE(arrayIndexScale0) {
    const Class *type = class_of_mirror(arguments[1].ref);
    return int_value(check_array_class(type) ? 1 << type->element_shift : 0);
}

/* --- Classes and the rest --- */

NATIVE(shouldBeInitialized0) {
    const Class *type = class_of_mirror(arguments[1].ref);
    return int_value(type->table && LOAD_ACQUIRE(type->state) != STATE_INITIALIZED);
}

NATIVE(ensureClassInitialized0) {
    Class *type = class_of_mirror(arguments[1].ref);
    if (type->table) initialize_class(type);
    return NO_VALUE;
}

NATIVE(allocateInstance) {
    if (!require_non_null(arguments[1].ref)) return NO_VALUE;
    Class *type = class_of_mirror(arguments[1].ref);
    return ref_value(check_instantiable(type) ? new_blank_object(type) : 0);
}

NATIVE(throwException) {
    if (require_non_null(arguments[1].ref)) throw_object(arguments[1].ref);
    return NO_VALUE;
}

NATIVE(getLoadAverage0) {
    return int_value(getloadavg(ELEMENTS(double, arguments[1].ref), arguments[2].i));
}
