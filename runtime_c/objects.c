/* Creating objects, and the checks that bytecode makes on them. */
#include "calls.h"
#include "classes.h"
#include "heap.h"

#define OUT_OF_BOUNDS "java/lang/ArrayIndexOutOfBoundsException"

Value load_value(const void *place, char letter) {
    switch (letter) {
    case 'Z': return int_value(*(uint8_t *)place);
    case 'B': return int_value(*(int8_t *)place);
    case 'C': return int_value(*(uint16_t *)place);
    case 'S': return int_value(*(int16_t *)place);
    case 'I': return int_value(*(int32_t *)place);
    case 'J':
    case 'D': return *(Value *)place;
    default: return (Value){.bits = *(uint32_t *)place};
    }
}

void store_value(void *place, char letter, Value value) {
    switch (letter) {
    case 'Z': *(uint8_t *)place = value.i & 1; break;
    case 'B': *(int8_t *)place = value.i; break;
    case 'C':
    case 'S': *(int16_t *)place = value.i; break;
    case 'I':
    case 'F': *(int32_t *)place = value.i; break;
    case 'J':
    case 'D': *(Value *)place = value; break;
    default: store_ref(place, value.ref);
    }
}

Ref allocate_instance(Class *type) {
    Ref object = heap_allocate(type, type->instance_size);
    if (LIKELY(!type->has_finalizer) || !object) return object;
    call_static(BOOT_METHOD("java/lang/ref/Finalizer", "register", NULL),
                ARGUMENTS(ref_value(object)));
    return has_exception() ? 0 : object;
}

Ref new_instance(uint32_t type) { return allocate_instance(RECORD(Class, type)); }

static bool check_length(int32_t length) {
    if (length < 0) throw_new("java/lang/NegativeArraySizeException", "%d", length);
    return length >= 0;
}

Ref new_array(uint32_t type, int32_t length) {
    if (!check_length(length)) return 0;
    if (UNLIKELY(length > MAX_ARRAY_LENGTH)) {
        throw_out_of_memory("Requested array size exceeds VM limit");
        return 0;
    }
    Ref array = heap_allocate(RECORD(Class, type), array_size(RECORD(Class, type), length));
    if (array) AT(int32_t, array, ARRAY_LENGTH_OFFSET) = length;
    return array;
}

Ref new_array_of(Class *element, int32_t length) {
    Class *type = array_class(element);
    return type ? new_array(ADDRESS(type), length) : 0;
}

Ref new_byte_array(const void *bytes, int32_t length) {
    Ref array = new_array_of(primitive_class('B'), length);
    if (array) memcpy(ELEMENTS(char, array), bytes, length);
    return array;
}

Ref new_multi_array(uint32_t type, uint32_t dimensions, const int32_t *lengths) {
    for (uint32_t i = 0; i < dimensions; i++)
        if (!check_length(lengths[i])) return 0;
    Ref array = new_array(type, lengths[0]);
    for (int32_t i = 0; array && dimensions > 1 && i < lengths[0]; i++) {
        Ref row =
            new_multi_array(ADDRESS(RECORD(Class, type)->element), dimensions - 1, lengths + 1);
        if (!row) return 0;
        set_element(array, i, row);
    }
    return array;
}

static const char box_letters[] = "ZBCSIJFD";
static const char *const box_names[] = {
    "java/lang/Boolean", "java/lang/Byte", "java/lang/Character", "java/lang/Short",
    "java/lang/Integer", "java/lang/Long", "java/lang/Float",     "java/lang/Double",
};

static Field *box_field(size_t number) {
    static Field *fields[COUNT_OF(box_names)];
    return fields[number] ? fields[number]
                          : (fields[number] = require_field(box_names[number], "value"));
}

Ref box(Value value, char letter) {
    const char *found = strchr(box_letters, letter);
    if (!found) return letter == 'V' ? 0 : value.ref;
    Field *field = box_field(found - box_letters);
    Ref object = initialize_class(field->holder) ? allocate_instance(field->holder) : 0;
    if (object) store_value(address_of(object) + field->offset, letter, value);
    return object;
}

char unbox(Ref object, Value *value) {
    for (size_t i = 0; object && i < COUNT_OF(box_names); i++) {
        if (class_of(object) != box_field(i)->holder) continue;
        *value = load_value(address_of(object) + box_field(i)->offset, box_letters[i]);
        return box_letters[i];
    }
    return 0;
}

uint64_t dynamic_value(Ref holder, uint32_t letter) {
    Value value = ref_value(ELEMENTS(Ref, holder)[0]);
    if (letter != 'L') unbox(value.ref, &value);
    return value.bits;
}

int32_t identity_hash(Ref object) {
    uint32_t *mark = &AT(uint32_t, object, MARK_OFFSET), word;
    while (!((word = LOAD_ACQUIRE(*mark)) >> HASH_SHIFT)) {
        uint32_t seed = self->hash_seed ? self->hash_seed : 0x2545f491;
        seed ^= seed << 13;
        seed ^= seed >> 17;
        self->hash_seed = seed ^= seed << 5;
        COMPARE_AND_SET(*mark, word, word | seed >> HASH_SHIFT << HASH_SHIFT);
    }
    return word >> HASH_SHIFT;
}

uint32_t primitive_array_class(uint32_t letter) { return ADDRESS(primitive_class(letter)->array); }

uint32_t class_is_subtype(uint32_t type, uint32_t target) {
    return is_subtype(RECORD(Class, type), RECORD(Class, target));
}

uint32_t is_instance(Ref object, uint32_t type) {
    return object && is_subtype(class_of(object), RECORD(Class, type));
}

uint32_t check_cast(Ref object, uint32_t type) {
    if (LIKELY(!object || is_subtype(class_of(object), RECORD(Class, type)))) return true;
    SCOPED_TEXT from = external_name(class_of(object));
    SCOPED_TEXT to = external_name(RECORD(Class, type));
    SCOPED_TEXT where = describe_class_pair(class_of(object), RECORD(Class, type));
    throw_new("java/lang/ClassCastException", "class %s cannot be cast to class %s (%s)", from, to,
              where);
    return false;
}

bool check_array_region(Ref array, int32_t start, int32_t length) {
    if (length < 0)
        throw_new(OUT_OF_BOUNDS, "Length %d is negative", length);
    else if (start < 0 || start > array_length(array) - length)
        throw_new(OUT_OF_BOUNDS, "Array region %d..%lld out of bounds for length %d", start,
                  (long long)start + length, array_length(array));
    else
        return true;
    return false;
}

uint32_t check_store(Ref array, Ref value) {
    if (LIKELY(!value || is_subtype(class_of(value), class_of(array)->element))) return true;
    SCOPED_TEXT name = external_name(class_of(value));
    throw_new("java/lang/ArrayStoreException", "%s", name);
    return false;
}

void full_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
