/* Loadable constants (JVMS 5.1). Method types, method handles (5.4.3.5) and dynamic constants
 * (5.4.3.6) are made by the JDK's MethodHandleNatives; their pool entry resolves to the address of
 * a place that holds the object, because the object may move or be null. */
#include "calls.h"
#include "heap.h"
#include "invoke.h"
#include "resolution.h"

Ref *keep_with_class(Class *owner, Ref object) {
    Ref *place = arena_allocate(sizeof *place);
    if (object) set_class_root(owner, place, object);
    return place;
}

/* --- Types --- */

static Ref accessible_mirror(Class *user, const char *descriptor) {
    Class *type = load_descriptor(user->loader, descriptor);
    return type && check_class_access(user, type) ? type->mirror : 0;
}

Ref method_type_of(Class *user, const char *descriptor) {
    Ref parameters = load_parameter_types(user->loader, descriptor);
    if (!parameters) return 0;
    for (int32_t i = 0; i < array_length(parameters); i++)
        if (!check_class_access(user, class_of_mirror(ELEMENTS(Ref, parameters)[i]))) return 0;
    Ref result = accessible_mirror(user, result_descriptor(descriptor));
    if (!result) return 0;
    Method *find =
        BOOT_METHOD(METHOD_HANDLE_NATIVES, "findMethodHandleType",
                    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;");
    Ref type = call_static(find, ARGUMENTS(ref_value(result), ref_value(parameters))).ref;
    return has_exception() ? 0 : type;
}

/* The MethodType or Class of a member or dynamic entry. */
static Ref type_of_entry(Class *user, uint32_t index) {
    const char *descriptor = pool_member_descriptor(user, index);
    return *descriptor == '(' ? method_type_of(user, descriptor)
                              : accessible_mirror(user, descriptor);
}

/* --- Method handles --- */

static Ref make_method_handle(Class *user, uint32_t index) {
    ReferenceKind kind = pool_first(user, index);
    uint32_t member = pool_last(user, index);
    Class *owner = resolve_class_entry(user, pool_first(user, member));
    /* The JDK looks the member up again, but cannot know the kind of a method's pool entry. */
    if (!owner || (!is_field_kind(kind) && !resolve_method_entry(user, member))) return 0;
    Ref type = type_of_entry(user, member);
    Ref name = type ? intern_text(pool_member_name(user, member)) : 0;
    if (!name) return 0;
    Method *link = BOOT_METHOD(METHOD_HANDLE_NATIVES, "linkMethodHandleConstant", NULL);
    return call_static(link, ARGUMENTS(ref_value(user->mirror), int_value(kind),
                                       ref_value(owner->mirror), ref_value(name), ref_value(type)))
        .ref;
}

/* --- Bootstrap methods --- */

/* Always an Object[]: the JDK would misread a lone argument that is null or an array. */
static Ref resolve_static_arguments(Class *user, const BootstrapInfo *bootstrap) {
    Ref arguments = new_array_of(BOOT_CLASS("java/lang/Object"), bootstrap->arguments.count);
    for (uint32_t i = 0; arguments && i < bootstrap->arguments.count; i++) {
        Ref argument = resolve_constant(user, bootstrap_argument(user, bootstrap, i));
        if (has_exception()) return 0;
        set_element(arguments, i, argument);
    }
    return arguments;
}

static Ref call_linker(Class *user, uint32_t index, Method *linker, Ref appendix_box) {
    const BootstrapInfo *bootstrap = bootstrap_of(user, index);
    Ref handle = resolve_constant(user, bootstrap->handle);
    Ref name = handle ? intern_text(pool_member_name(user, index)) : 0;
    Ref type = name ? type_of_entry(user, index) : 0;
    Ref arguments =
        type && bootstrap->arguments.count ? resolve_static_arguments(user, bootstrap) : 0;
    if (has_exception()) return 0;
    return call_static(linker,
                       ARGUMENTS(ref_value(user->mirror), ref_value(handle), ref_value(name),
                                 ref_value(type), ref_value(arguments), ref_value(appendix_box)))
        .ref;
}

Ref run_bootstrap(Class *user, uint32_t index, Method *linker, Ref appendix_box) {
    /* A constant that is among its own arguments recurses through here until the stack is full. */
    if (!check_stack()) return 0;
    Ref result = call_linker(user, index, linker, appendix_box);
    if (!has_exception()) return result;
    if (!exception_is("java/lang/Error"))
        throw_with_cause("java/lang/BootstrapMethodError", NULL, take_exception());
    return 0;
}

/* --- Constants --- */

static Ref make_object(Class *user, uint32_t index) {
    switch (pool_tag(user, index)) {
    case TAG_METHOD_TYPE: return method_type_of(user, pool_name(user, index));
    case TAG_METHOD_HANDLE: return make_method_handle(user, index);
    default:
        return run_bootstrap(user, index,
                             BOOT_METHOD(METHOD_HANDLE_NATIVES, "linkDynamicConstant", NULL), 0);
    }
}

static uint32_t attempt_object(Class *user, uint32_t index) {
    Ref object = make_object(user, index);
    return has_exception() ? 0 : ADDRESS(keep_with_class(user, object));
}

Ref resolve_constant(Class *user, uint32_t index) {
    switch (pool_tag(user, index)) {
    case TAG_INTEGER: return box(pool_number(user, index), 'I');
    case TAG_FLOAT: return box(pool_number(user, index), 'F');
    case TAG_LONG: return box(pool_number(user, index), 'J');
    case TAG_DOUBLE: return box(pool_number(user, index), 'D');
    case TAG_STRING: return intern_text(pool_name(user, index));
    case TAG_CLASS: {
        Class *type = resolve_class_entry(user, index);
        return type ? type->mirror : 0;
    }
    default: {
        const Ref *place = RECORD(Ref, resolve_once(user, index, attempt_object));
        return place ? *place : 0;
    }
    }
}
