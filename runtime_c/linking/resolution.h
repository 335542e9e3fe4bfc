/* What the files that resolve symbolic references share, beyond classes.h. */
#pragma once
#include "classes.h"

static inline const Class *innermost_element(const Class *type) {
    while (is_array(type)) type = type->element;
    return type;
}

static inline bool is_polymorphic(const Method *method) {
    return method->info->flags & MEMBER_POLYMORPHIC;
}

/* As `lookup_method`, but a signature polymorphic method matches any descriptor. */
Method *lookup_referenced_method(const Class *owner, const char *name, const char *descriptor);

/* The checks that `resolve_field` and `resolve_method` make for a caller. False after throwing. */
bool check_field_access(Class *user, Class *owner, const Field *field);
bool check_method_access(Class *user, Class *owner, const Method *method);
bool check_field_constraints(const Class *user, const Field *field);
bool check_method_constraints(const Class *user, const Class *owner, const Method *method);

/* Makes the outcome of an attempt, a result or 0 with an exception, the pool entry's own, unless
 * another attempt finished first. Returns the entry's outcome in the same form. */
uint32_t settle_entry(Class *user, uint32_t index, uint32_t result);

/* Returns the entry's outcome, running `attempt` if it has none yet. */
static inline uint32_t resolve_once(Class *user, uint32_t index,
                                    uint32_t (*attempt)(Class *user, uint32_t index)) {
    uint32_t known = LOAD_ACQUIRE(user->resolved[index]);
    if (LIKELY(known)) return known;
    if (rethrow_failure(user, index)) return 0;
    return settle_entry(user, index, attempt(user, index));
}
