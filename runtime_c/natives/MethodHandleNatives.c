/* The JDK's way into the VM for method handles: resolving members, the places of fields, and the
 * targets of call sites. */
#include "linking/invoke.h"
#include "linking/resolution.h"
#include "natives.h"
#include "reflection.h"

#define NATIVE_CLASS METHOD_HANDLE_NATIVES

enum { LOOKUP_UNCONDITIONAL = 0x20 };

NATIVE_IGNORED(registerNatives);
NATIVE_IGNORED(getNamedCon); /* offers no constants to be cross-checked */

/* --- MemberNames --- */

NATIVE(init) {
    Ref member_name = arguments[0].ref, reflected = arguments[1].ref;
    if (class_of(reflected) == BOOT_CLASS("java/lang/reflect/Field")) {
        init_field_member_name(member_name, field_of_reflected(reflected), false);
        return NO_VALUE;
    }
    /* The JDK notices that a polymorphic method was left unresolved, and makes an invoker. */
    Method *method = method_of_reflected(reflected);
    if (!is_polymorphic(method) && link_class(method->holder))
        init_method_member_name(member_name, method);
    return NO_VALUE;
}

static bool fill_in_text(Ref member_name, size_t offset, const char *text) {
    if (!AT(Ref, member_name, offset)) set_ref(member_name, offset, intern_text(text));
    return !has_exception();
}

/* Only a method's can lack anything: the JDK gives a field's its name and type. */
NATIVE(expand) {
    Ref member_name = arguments[0].ref;
    if (!FIELD(Ref, member_name, MEMBER_NAME, "method")) return NO_VALUE;
    const Method *method = member_name_method(member_name);
    if (!FIELD(Ref, member_name, MEMBER_NAME, "clazz"))
        SET_REF_FIELD(member_name, MEMBER_NAME, "clazz", method->holder->mirror);
    if (fill_in_text(member_name, OFFSET_OF(MEMBER_NAME, "name"), NAME_OF(method)))
        fill_in_text(member_name, OFFSET_OF(MEMBER_NAME, "type"), DESCRIPTOR_OF(method));
    return NO_VALUE;
}

NATIVE(resolve) {
    Ref member_name = arguments[0].ref;
    Class *caller = arguments[1].ref ? class_of_mirror(arguments[1].ref) : NULL;
    /* The public lookup belongs to no loader in particular. */
    bool imposes_constraints = caller && !(arguments[2].i & LOOKUP_UNCONDITIONAL);
    bool is_speculative = arguments[3].i;
    if (resolve_member_name(member_name, caller, imposes_constraints, is_speculative))
        return ref_value(member_name);
    if (is_speculative && has_exception() && exception_is("java/lang/LinkageError"))
        take_exception();
    return NO_VALUE;
}

/* --- Fields, as Unsafe addresses them --- */

static Value field_offset(const Value *arguments) {
    const Field *field = member_name_field(arguments[0].ref);
    return field ? long_value(offset_in_object(field)) : NO_VALUE;
}
NATIVE_BIND("objectFieldOffset", NULL, field_offset);
NATIVE_BIND("staticFieldOffset", NULL, field_offset);

NATIVE(staticFieldBase) { return ref_value(FIELD(Ref, arguments[0].ref, MEMBER_NAME, "clazz")); }

/* For the JDK's assertions: an index, negative for a call without dispatch, and a target. */
NATIVE(getMemberVMInfo) {
    Ref member_name = arguments[0].ref, target = member_name;
    ReferenceKind kind = member_name_kind(member_name);
    Value index = long_value(-1);
    if (is_field_kind(kind)) {
        index = field_offset(arguments);
        target = FIELD(Ref, member_name, MEMBER_NAME, "clazz");
    } else if (kind == REF_INVOKE_VIRTUAL || kind == REF_INVOKE_INTERFACE) {
        index = long_value(member_name_method(member_name)->slot);
    }
    Ref boxed_index = has_exception() ? 0 : box(index, 'J');
    Ref info = boxed_index ? new_array_of(BOOT_CLASS("java/lang/Object"), 2) : 0;
    if (!info) return NO_VALUE;
    set_element(info, 0, boxed_index);
    set_element(info, 1, target);
    return ref_value(info);
}

/* --- Call sites --- */

/* Compiled code compares a mutable site's target on each call, so nothing is invalidated. */
static Value set_target(const Value *arguments) {
    SET_REF_FIELD(arguments[0].ref, "java/lang/invoke/CallSite", "target", arguments[1].ref);
    full_fence();
    return NO_VALUE;
}
NATIVE_BIND("setCallSiteTargetNormal", NULL, set_target);
NATIVE_BIND("setCallSiteTargetVolatile", NULL, set_target);

/* The second argument holds the number of static arguments and the entry's pool index. */
NATIVE(copyOutBootstrapArguments) {
    Class *user = class_of_mirror(arguments[0].ref);
    const BootstrapInfo *bootstrap = bootstrap_of(user, ELEMENTS(int32_t, arguments[1].ref)[1]);
    int32_t start = arguments[2].i, end = arguments[3].i, position = arguments[5].i;
    Ref buffer = arguments[4].ref, placeholder = arguments[7].ref;
    bool should_resolve = arguments[6].i;
    if (start < 0 || start > end || (uint32_t)end > bootstrap->arguments.count || position < 0 ||
        end - start > array_length(buffer) - position) {
        throw_new("java/lang/LinkageError", "bad argument index");
        return NO_VALUE;
    }
    for (int32_t i = start; i < end; i++) {
        uint32_t index = bootstrap_argument(user, bootstrap, i);
        bool is_available = should_resolve || LOAD_ACQUIRE(user->resolved[index]);
        Ref argument = is_available ? resolve_constant(user, index) : placeholder;
        if (has_exception()) break;
        set_element(buffer, position++, argument);
    }
    return NO_VALUE;
}
