/* Lets the tools compile a method that has not run: these load and link its classes, and resolve
 * what it uses, without initialising them. Python calls them from outside Java. */
#include "jit.h"

void preview_boot(const Options *given) {
    vm_create(given);
    attach_thread();
    boot_jdk();
    leave_java();
}

void preview_exit(void) {
    enter_java();
    vm_exit(0);
}

static Class *linked(Class *type) { return type && link_class(type) ? type : NULL; }

uint32_t preview_class(const char *name, const char **error) {
    enter_java();

    Class *type = linked(load_class(loader_of(system_loader()), name));
    Ref exception = take_exception();
    if (exception) {
        SCOPED_TEXT kind = external_name(class_of(exception));
        SCOPED_TEXT message =
            string_text(FIELD(Ref, exception, "java/lang/Throwable", "detailMessage"));
        *error = format_text("%s: %s", kind, message ? message : "");
    }
    copy_constants(true);
    leave_java();
    return ADDRESS(type);
}

void preview_initialize(uint32_t type) {
    enter_java();
    initialize_class(RECORD(Class, type));
    take_exception();
    copy_constants(true);
    leave_java();
}

static Method *resolve_target(Class *user, SiteUse use, uint32_t index) {
    Method *method = resolve_method_entry(user, index);
    Class *owner = method ? linked(resolve_class_entry(user, pool_first(user, index))) : NULL;
    if (!owner || HAS_ACCESS(method, ACC_STATIC) != (use == USE_STATIC)) return NULL;
    if (use == USE_SPECIAL) method = special_target(user, owner, method);
    if (method) bind_method(method);
    return method;
}

static void *resolve_use(Class *user, SiteUse use, uint32_t index) {
    switch (use) {
    case USE_CLASS: return resolve_class_entry(user, index);
    case USE_NEW: return linked(resolve_class_entry(user, index));
    case USE_ARRAY_CLASS: {
        Class *element = resolve_class_entry(user, index);
        return element ? array_class(element) : NULL;
    }
    case USE_CONSTANT: /* for which any record will do */
        if (pool_tag(user, index) == TAG_CLASS) return resolve_class_entry(user, index);
        return pool_tag(user, index) == TAG_STRING ? user : NULL;
    case USE_GET_FIELD ... USE_PUT_STATIC: {
        Field *field = resolve_field_entry(user, index);
        return field && HAS_ACCESS(field, ACC_STATIC) == (use >= USE_GET_STATIC) ? field : NULL;
    }
    case USE_STATIC ... USE_INTERFACE: return resolve_target(user, use, index);
    default: return NULL; /* linking it would run a bootstrap method */
    }
}

uint32_t preview_site(uint32_t user, uint32_t site) {
    enter_java();
    void *record = resolve_use(RECORD(Class, user), site >> 16, site & 0xffff);
    take_exception();
    leave_java();
    return ADDRESS(record);
}
