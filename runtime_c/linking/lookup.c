/* Finding fields and methods by name in a class and its supertypes (JVMS 5.4.3.2-4), and the
 * similar search by which invokespecial selects (JVMS 6.5). Nothing here loads a class. */
#include "resolution.h"

static uint32_t supertype_count(const Class *type) {
    return type->layout ? type->layout->supertypes.count + 1 : 0;
}

/* --- Fields --- */

static bool has_descriptor(const Field *field, const char *descriptor) {
    return !descriptor || !strcmp(DESCRIPTOR_OF(field), descriptor);
}

Field *declared_field(const Class *type, const char *name, const char *descriptor) {
    if (!type->table) return NULL;
    const FieldInfo *infos = ITEMS(FieldInfo, type->table, type->table->fields);
    uint32_t count = field_count(type);

    /* A class that names its own field uses the very same text, and some have thousands. */
    uintptr_t own_text = (uintptr_t)name - (uintptr_t)type->table;
    if (own_text < type->table->answer.size)
        for (uint32_t i = 0; i < count; i++)
            if (infos[i].name == own_text && has_descriptor(&type->fields[i], descriptor))
                return &type->fields[i];

    for (uint32_t i = 0; i < count; i++)
        if (!strcmp(TEXT(type->table, infos[i].name), name) &&
            has_descriptor(&type->fields[i], descriptor))
            return &type->fields[i];
    return NULL;
}

/* An interface's supertypes are listed once each, in the order of the search. */
static Field *interface_field(const Class *interface, const char *name, const char *descriptor) {
    Field *field = NULL;
    for (uint32_t i = 0; !field && i < supertype_count(interface); i++)
        field = declared_field(interface->supertypes[i], name, descriptor);
    return field;
}

Field *lookup_field(const Class *type, const char *name, const char *descriptor) {
    for (; type && type->table; type = type->super) {
        Field *field = declared_field(type, name, descriptor);
        for (uint32_t i = 0; !field && i < type->table->interfaces.count; i++)
            field = interface_field(type->interfaces[i], name, descriptor);
        if (field) return field;
    }
    return NULL;
}

/* --- Methods --- */

Method *declared_method(const Class *type, const char *name, const char *descriptor) {
    const ClassTable *table = type->table;
    if (!table) return NULL;
    const MethodInfo *infos = ITEMS(MethodInfo, table, table->methods);
    const uint16_t *order = ITEMS(uint16_t, table, table->method_order);
    for (uint32_t low = 0, high = table->method_order.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        const MethodInfo *info = &infos[order[middle]];
        int difference = strcmp(name, TEXT(table, info->name));
        if (!difference && descriptor)
            difference = strcmp(descriptor, TEXT(table, info->descriptor));
        if (!difference) return &type->methods[order[middle]];
        if (difference < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* In the type and its superclasses, leaving out methods with any of the `ignored` flags. */
static Method *class_method(const Class *type, const char *name, const char *descriptor,
                            uint16_t ignored) {
    for (const Class *next = type; next; next = next->super) {
        Method *method = declared_method(next, name, descriptor);
        if (!method || HAS_ACCESS(method, ignored)) continue;
        /* An interface has only the public instance methods of Object. */
        bool is_withheld = type->is_interface && next != type &&
                           (method->info->access & (ACC_PUBLIC | ACC_STATIC)) != ACC_PUBLIC;
        if (!is_withheld) return method;
    }
    return NULL;
}

static Method *inheritable_method(const Class *type, const char *name, const char *descriptor) {
    Method *method = type->is_interface ? declared_method(type, name, descriptor) : NULL;
    return method && !HAS_ACCESS(method, ACC_PRIVATE | ACC_STATIC) ? method : NULL;
}

static bool is_maximally_specific(const Class *type, const Method *method) {
    for (uint32_t i = 1; i < supertype_count(type); i++) {
        Class *other = type->supertypes[i];
        if (other != method->holder && is_subtype(other, method->holder) &&
            inheritable_method(other, NAME_OF(method), DESCRIPTOR_OF(method)))
            return false;
    }
    return true;
}

/* Among the maximally specific superinterface methods: one that is not abstract if there is any,
 * and a second such as its `rival`. */
typedef struct {
    Method *method, *rival;
} Inherited;

static Inherited superinterface_method(const Class *type, const char *name,
                                       const char *descriptor) {
    Inherited found = {0};
    for (uint32_t i = 1; i < supertype_count(type); i++) {
        Method *method = inheritable_method(type->supertypes[i], name, descriptor);
        if (!method || !is_maximally_specific(type, method)) continue;
        bool has_body = !HAS_ACCESS(method, ACC_ABSTRACT);
        if (!found.method || (has_body && HAS_ACCESS(found.method, ACC_ABSTRACT)))
            found.method = method;
        else if (has_body)
            found.rival = method;
    }
    return found;
}

static bool is_initializer_name(const char *name) { return name[0] == '<'; }

Method *lookup_method(const Class *type, const char *name, const char *descriptor) {
    if (is_initializer_name(name)) return declared_method(type, name, descriptor);
    Method *method = class_method(type, name, descriptor, 0);
    return method ? method : superinterface_method(type, name, descriptor).method;
}

Method *lookup_referenced_method(const Class *owner, const char *name, const char *descriptor) {
    /* MethodHandle and VarHandle inherit nothing that a polymorphic name would have to hide. */
    Method *method = lookup_method(owner, name, descriptor);
    if (LIKELY(method)) return method;
    method = class_method(owner, name, NULL, 0);
    return method && is_polymorphic(method) ? method : NULL;
}

/* --- invokespecial --- */

static Method *refuse_special(const Method *resolved, Inherited found) {
    if (is_resolving_quietly) return NULL;
    const char *name = NAME_OF(resolved);
    if (found.rival) {
        throw_new("java/lang/IncompatibleClassChangeError",
                  "Conflicting default methods: %s.%s %s.%s", found.method->holder->name, name,
                  found.rival->holder->name, name);
    } else {
        const Class *holder = (found.method ? found.method : resolved)->holder;
        SCOPED_TEXT method = describe_method(holder->name, name, DESCRIPTOR_OF(resolved));
        throw_new("java/lang/AbstractMethodError", "'%s'", method);
    }
    return NULL;
}

Method *special_target(Class *caller, Class *owner, Method *resolved) {
    const char *name = NAME_OF(resolved), *descriptor = DESCRIPTOR_OF(resolved);
    if (is_initializer_name(name)) return resolved;

    bool is_super_call =
        caller && caller != owner && !owner->is_interface && is_subtype(caller, owner);
    const Class *start = is_super_call ? caller->super : owner;
    /* Resolution has done this search already, unless it had a choice of superinterfaces. */
    bool is_resolved_one =
        start == owner && (resolved->holder == owner || !resolved->holder->is_interface);
    Inherited found = {
        .method = is_resolved_one ? resolved : class_method(start, name, descriptor, ACC_STATIC)};
    if (!found.method) found = superinterface_method(start, name, descriptor);

    if (found.method && !found.rival && !HAS_ACCESS(found.method, ACC_ABSTRACT))
        return found.method;
    return refuse_special(resolved, found);
}
