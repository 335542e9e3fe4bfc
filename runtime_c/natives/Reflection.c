/* jdk.internal.reflect.Reflection, and what Executable and Field read from the VM on demand. */
#include "conversions.h"

#define NATIVE_CLASS "jdk/internal/reflect/Reflection"

/* Frame 0 is this native, and frame 1 the method that asks. */
NATIVE(getCallerClass) { return mirror_value(caller_class(2)); }

NATIVE(getClassAccessFlags) { return int_value(class_access(class_of_mirror(arguments[0].ref))); }

NATIVE(areNestMates) {
    Class *a = class_of_mirror(arguments[0].ref), *b = class_of_mirror(arguments[1].ref);
    return int_value(a == b || (a->table && b->table && nest_host_of(a) == nest_host_of(b)));
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/reflect/Executable"
#define PARAMETER "java/lang/reflect/Parameter"

/* Names in MethodParameters are not checked when the class is loaded (JVMS 4.8). */
static Ref new_parameter(Ref executable, const Class *holder, ParameterInfo info, int32_t index) {
    if (info.name && !check_pool_index(holder, info.name, TAG_BIT(TAG_UTF8))) return 0;
    Ref parameter = new_blank_object(BOOT_CLASS(PARAMETER));
    if (!parameter) return 0;
    FIELD(int32_t, parameter, PARAMETER, "modifiers") = info.access;
    FIELD(int32_t, parameter, PARAMETER, "index") = index;
    SET_REF_FIELD(parameter, PARAMETER, "executable", executable);
    if (info.name)
        SET_REF_FIELD(parameter, PARAMETER, "name", new_string(pool_text(holder, info.name)));
    return has_exception() ? 0 : parameter;
}

NATIVE(getParameters0) {
    const Method *method = method_of_reflected(arguments[0].ref);
    List list = method_details(method)->parameters;
    if (!list.offset) return NO_VALUE;
    const ParameterInfo *infos = ITEMS(ParameterInfo, class_details(method->holder), list);
    Ref result = new_array_of(BOOT_CLASS(PARAMETER), list.count);
    for (uint32_t i = 0; result && i < list.count; i++)
        result =
            with_element(result, i, new_parameter(arguments[0].ref, method->holder, infos[i], i));
    return ref_value(result);
}

NATIVE(getTypeAnnotationBytes0) {
    const Method *method = method_of_reflected(arguments[0].ref);
    return ref_value(detail_bytes(method->holder, method_details(method)->type_annotations));
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/reflect/Field"

NATIVE(getTypeAnnotationBytes0) {
    const Field *field = field_of_reflected(arguments[0].ref);
    return ref_value(detail_bytes(field->holder, field_details(field)->type_annotations));
}
