/* Java objects as C sees them.
 *
 * Whatever a thread's C frames point to, by Ref or by address, is pinned. So runtime code keeps
 * plain references in local variables, across allocations and calls too. Only references stored
 * elsewhere need a root (heap.h). All of this needs the Java state (threads.h).
 */
#pragma once
#include "support.h"

static inline char *address_of(Ref object) {
    return (char *)((uintptr_t)object << REFERENCE_SHIFT);
}
static inline Ref ref_at(const void *address) { return (uintptr_t)address >> REFERENCE_SHIFT; }

#define AT(Type, object, offset) (*(Type *)(address_of(object) + (offset)))
#define ELEMENTS(Type, array) ((Type *)(address_of(array) + ARRAY_BASE))

static inline Class *class_of(Ref object) { return RECORD(Class, AT(uint32_t, object, 0)); }
static inline int32_t array_length(Ref array) { return AT(int32_t, array, ARRAY_LENGTH_OFFSET); }
static inline Class *class_of_mirror(Ref mirror) { return AT(Class *, mirror, HIDDEN_SLOT_OFFSET); }

static inline bool is_array(const Class *type) {
    return type->kind == CLASS_OBJECT_ARRAY || type->kind == CLASS_PRIMITIVE_ARRAY;
}

static inline size_t array_size(const Class *type, size_t length) {
    return ALIGN_UP(ARRAY_BASE + (length << type->element_shift), 8);
}

static inline size_t contents_size(Ref array) {
    return (size_t)array_length(array) << class_of(array)->element_shift;
}

static inline size_t object_size(Ref object) {
    const Class *type = class_of(object);
    if (LIKELY(type->instance_size)) return type->instance_size;
    if (type->kind != CLASS_MIRROR) return array_size(type, array_length(object));
    const LayoutTable *layout = class_of_mirror(object)->layout;
    return layout ? layout->mirror_size : STATICS_OFFSET;
}

/* The write barrier: every store of a reference into the heap is followed by one of these. */
static inline void mark_card(const void *place) {
    ((uint8_t *)CARD_TABLE)[(uintptr_t)place >> CARD_SHIFT] = 1;
}
void mark_cards(const void *start, size_t size);

static inline void store_ref(Ref *place, Ref value) {
    STORE_RELEASE(*place, value);
    mark_card(place);
}
static inline void set_ref(Ref object, size_t offset, Ref value) {
    store_ref(&AT(Ref, object, offset), value);
}
static inline void set_element(Ref array, int32_t index, Ref value) {
    store_ref(ELEMENTS(Ref, array) + index, value);
}

static inline Value int_value(int32_t i) { return (Value){.j = i}; }
static inline Value long_value(int64_t j) { return (Value){.j = j}; }
static inline Value ref_value(Ref object) { return (Value){.bits = object}; }
#define NO_VALUE ((Value){0})

/* The value of that descriptor letter at an address; narrow ones are widened to an int. */
Value load_value(const void *place, char letter);
void store_value(void *place, char letter, Value value);

/* These return 0 after throwing. `allocate_instance` neither initialises nor checks the class. */
Ref allocate_instance(Class *type);
Ref new_array_of(Class *element, int32_t length);
Ref new_byte_array(const void *bytes, int32_t length);
Ref box(Value value, char letter); /* a new box; a reference is returned as it is */

/* The letter of the primitive that a box holds, with its value; 0 if it is no box. */
char unbox(Ref object, Value *value);

bool check_array_region(Ref array, int32_t start, int32_t length); /* false after throwing */
Ref clone_array(Ref array);
double java_pow(double base, double exponent);
int32_t identity_hash(Ref object);
/* System.arraycopy, if that needs no check of single elements and cannot throw; else false. */
uint32_t try_copy_array(Ref source, int32_t from, Ref target, int32_t to, int32_t length);

/* Strings. C text is modified UTF-8; four-byte UTF-8 is accepted too. */
Ref new_string(const char *text); /* 0 for a null pointer, without throwing */
Ref new_string_from_chars(const uint16_t *chars, int32_t length);
Ref intern_text(const char *text);
Ref intern_string(Ref string);
int32_t string_length(Ref string);
uint16_t string_char(Ref string, int32_t index);
char *string_region_text(Ref string, int32_t start, int32_t length); /* malloc'd */
bool is_ascii(const char *text, size_t length);
uint32_t next_code_point(const char **text);
int32_t decode_text(const char *text, uint16_t *chars); /* to UTF-16; returns the length */
char *string_text(Ref string);                          /* malloc'd; a null pointer for null */
void sweep_interned_strings(bool (*update)(Ref *place));
void prepare_strings(void);

/* Exceptions. One is pending on the thread until it is taken. Classes are named as "java/io/X". */
void throw_new(const char *class_name, const char *format, ...) PRINTF_LIKE(2);
void throw_with_cause(const char *class_name, const char *message, Ref cause); /* either may be 0 */
void throw_out_of_memory(const char *message);
bool exception_is(const char *class_name); /* whether the pending one is an instance of it */
void prepare_exceptions(void);
void fill_in_stack_trace(Ref throwable); /* never throws */
void print_backtrace(FILE *file, Ref throwable);

/* For where an exception arrives. The frames that an OutOfMemoryError has unwound point to what
 * filled the heap, and would pin it through the unused words of later frames. */
extern Class *out_of_memory_class;
void wipe_dead_stack(void);
static inline void forget_unwound_frames(Ref exception) {
    if (UNLIKELY(exception && class_of(exception) == out_of_memory_class)) wipe_dead_stack();
}
