/* Resolving symbolic references to classes, fields and methods (JVMS 5.4.3.1-4): look the name up,
 * check access, impose the loader constraints. What depends on the instruction that uses the
 * reference, such as whether the member must be static, is checked where its site is linked. */
#include "resolution.h"

__thread bool is_resolving_quietly;

/* --- By name --- */

static void throw_no_such_field(const Class *owner, const char *name, const char *descriptor) {
    SCOPED_TEXT owner_name = external_name(owner);
    SCOPED_TEXT type = source_type_name(descriptor);
    throw_new("java/lang/NoSuchFieldError", "Class %s does not have member field '%s %s'",
              owner_name, type, name);
}

Field *resolve_field(Class *caller, Class *owner, const char *name, const char *descriptor) {
    Field *field = lookup_field(owner, name, descriptor);
    if (UNLIKELY(!field)) {
        throw_no_such_field(owner, name, descriptor);
        return NULL;
    }
    if (!caller) return field;
    return check_field_access(caller, owner, field) && check_field_constraints(caller, field)
               ? field
               : NULL;
}

static void throw_wrong_kind_of_owner(const Class *owner) {
    SCOPED_TEXT name = external_name(owner);
    throw_new("java/lang/IncompatibleClassChangeError", "Found %s %s, but %s was expected",
              owner->is_interface ? "interface" : "class", name,
              owner->is_interface ? "class" : "interface");
}

Method *resolve_method(Class *caller, Class *owner, const char *name, const char *descriptor,
                       bool is_interface_reference) {
    if (UNLIKELY(is_interface_reference != (bool)owner->is_interface)) {
        throw_wrong_kind_of_owner(owner);
        return NULL;
    }
    Method *method = lookup_referenced_method(owner, name, descriptor);
    if (UNLIKELY(!method)) {
        SCOPED_TEXT missing = describe_method(owner->name, name, descriptor);
        throw_new("java/lang/NoSuchMethodError", "'%s'", missing);
        return NULL;
    }
    if (!caller) return method;
    return check_method_access(caller, owner, method) &&
                   check_method_constraints(caller, owner, method)
               ? method
               : NULL;
}

/* --- By pool index --- */

static uint32_t attempt_class(Class *user, uint32_t index) {
    const char *name = pool_name(user, index);
    /* No loader knows a hidden class, and its record has another name than its class file. */
    uint32_t own_index = user->table->this_index;
    if (index == own_index || (user->is_hidden && !strcmp(name, pool_name(user, own_index))))
        return ADDRESS(user);
    Class *type = load_class(user->loader, name);
    return type && check_class_access(user, type) ? ADDRESS(type) : 0;
}

static uint32_t attempt_field(Class *user, uint32_t index) {
    Class *owner = resolve_class_entry(user, pool_first(user, index));
    if (!owner) return 0;
    return ADDRESS(resolve_field(user, owner, pool_member_name(user, index),
                                 pool_member_descriptor(user, index)));
}

static uint32_t attempt_method(Class *user, uint32_t index) {
    Class *owner = resolve_class_entry(user, pool_first(user, index));
    if (!owner) return 0;
    return ADDRESS(resolve_method(user, owner, pool_member_name(user, index),
                                  pool_member_descriptor(user, index),
                                  pool_tag(user, index) == TAG_INTERFACE_METHOD));
}

Class *resolve_class_entry(Class *user, uint32_t index) {
    return RECORD(Class, resolve_once(user, index, attempt_class));
}

Field *resolve_field_entry(Class *user, uint32_t index) {
    return RECORD(Field, resolve_once(user, index, attempt_field));
}

Method *resolve_method_entry(Class *user, uint32_t index) {
    return RECORD(Method, resolve_once(user, index, attempt_method));
}

uint32_t resolve_entry_quietly(Class *user, uint32_t index) {
    Tag tag = pool_tag(user, index);
    bool was_quiet = is_resolving_quietly;
    is_resolving_quietly = true;
    uint32_t result = resolve_once(user, index,
                                   tag == TAG_CLASS   ? attempt_class
                                   : tag == TAG_FIELD ? attempt_field
                                                      : attempt_method);
    is_resolving_quietly = was_quiet;
    return result;
}
