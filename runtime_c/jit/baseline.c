/* The helpers of baseline code. `word` and `site` are as for `link_site`, and the method is that of
 * the top frame. */
#include "jit.h"
#include "natives/natives.h"

static __attribute__((noinline)) uint32_t link_at(uint32_t *word, uint32_t site) {
    return link_site(ADDRESS(word), self->state.frames->method, site);
}

static inline uint32_t linked_at(uint32_t *word, uint32_t site) {
    uint32_t value = LOAD_ACQUIRE(*word);
    return LIKELY(value) ? value : link_at(word, site);
}

uint32_t constant_at(uint32_t *word, uint32_t site) { return linked_at(word, site); }

static inline uint64_t offset_at(const uint32_t *word) {
    uint64_t offset;
    memcpy(&offset, ((const FieldSite *)word)->offset, sizeof offset);
    return offset;
}

void *static_at(uint32_t *word, uint32_t site) {
    return linked_at(word, site) ? (void *)offset_at(word) : NULL;
}

static __attribute__((noinline)) void *field_slowly(uint32_t *word, uint32_t site, Ref object) {
    return linked_at(word, site) && require_non_null(object) ? address_of(object) + offset_at(word)
                                                             : NULL;
}

void *field_at(uint32_t *word, uint32_t site, Ref object) {
    if (LIKELY(LOAD_ACQUIRE(*word) && object)) return address_of(object) + offset_at(word);
    return field_slowly(word, site, object);
}

void fence_if_volatile(uint32_t *word) {
    const Field *field = RECORD(Field, *word);
    if (!field || HAS_ACCESS(field, ACC_VOLATILE)) full_fence();
}

void *element_at(Ref array, int32_t index) {
    if (!require_non_null(array)) return NULL;
    if (LIKELY((uint32_t)index < (uint32_t)array_length(array)))
        return ELEMENTS(char, array) + ((size_t)index << class_of(array)->element_shift);
    throw_bad_index(index, array_length(array));
    return NULL;
}

/* For the two stores that depend on the array's class: of a reference, and of a byte or boolean. */
uint32_t store_checked_element(Ref array, int32_t index, uint32_t value) {
    void *place = element_at(array, index);
    if (!place) return false;
    char letter = class_of(array)->letter;
    if (letter != 'L')
        *(uint8_t *)place = letter == 'Z' ? value & 1 : value;
    else if (check_store(array, value))
        store_ref(place, value);
    else
        return false;
    return true;
}

Ref new_instance_at(uint32_t *word, uint32_t site) {
    uint32_t type = linked_at(word, site);
    return type ? new_instance(type) : 0;
}

/* Negative after throwing. */
int32_t instance_of_at(uint32_t *word, uint32_t site, Ref object) {
    forget_unwound_frames(object); /* a handler tests what it caught */
    if (!object) return false;
    Class *type = RECORD(Class, linked_at(word, site));
    return type ? is_subtype(class_of(object), type) : -1;
}

uint32_t check_cast_at(uint32_t *word, uint32_t site, Ref object) {
    if (!object) return true;
    uint32_t type = linked_at(word, site);
    return type && check_cast(object, type);
}

static Result rethrow(void) { return (Result){NO_VALUE, take_exception()}; }

/* What is called when linking or selection has thrown, so that a call needs one test only. */
static inline const Method *or_thrower(uint32_t method) {
    static const Method thrower = {.entry = rethrow};
    return LIKELY(method) ? RECORD(Method, method) : &thrower;
}

const Method *static_target_at(uint32_t *word, uint32_t site) {
    return or_thrower(linked_at(word, site));
}

const Method *special_target_at(uint32_t *word, uint32_t site, Ref receiver) {
    uint32_t method = linked_at(word, site);
    return or_thrower(method && require_non_null(receiver) ? method : 0);
}

static __attribute__((noinline)) const Method *select_at(uint32_t *word, uint32_t site,
                                                         Ref receiver) {
    return or_thrower(linked_at(word, site) ? select_method(ADDRESS(word), receiver) : 0);
}

const Method *virtual_target_at(uint32_t *word, uint32_t site, Ref receiver) {
    ReceiverRow *rows = ((DispatchSite *)word)->receivers;
    for (int i = 0; receiver && i < RECEIVER_ROWS; i++) {
        if (LOAD_ACQUIRE(rows[i].type) != ADDRESS(class_of(receiver))) continue;
        rows[i].count++;
        return RECORD(Method, rows[i].target);
    }
    return select_at(word, site, receiver);
}
