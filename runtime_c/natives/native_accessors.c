/* Method.invoke and Constructor.newInstance without method handles. The JDK has checked access.
 * Messages and boxes are those of its method handle accessors, so that programs see no difference.
 */
#include "conversions.h"

static bool convert_argument(Ref argument, Class *parameter, Value *value) {
    if (parameter->kind == CLASS_PRIMITIVE) {
        if (argument) return widen_primitive(value, unbox(argument, value), parameter->letter);
        throw_illegal_argument(NULL);
        return false;
    }
    *value = ref_value(argument);
    if (!argument || is_subtype(class_of(argument), parameter)) return true;
    throw_illegal_argument("argument type mismatch");
    return false;
}

static bool convert_arguments(Ref array, Ref parameter_types, Value *values) {
    int32_t count = array ? array_length(array) : 0;
    if (count != array_length(parameter_types)) {
        throw_new("java/lang/IllegalArgumentException",
                  "wrong number of arguments: %d expected: %d", count,
                  array_length(parameter_types));
        return false;
    }
    for (int32_t i = 0; i < count; i++) {
        Class *parameter = class_of_mirror(ELEMENTS(Ref, parameter_types)[i]);
        if (!convert_argument(ELEMENTS(Ref, array)[i], parameter, &values[i])) return false;
    }
    return true;
}

static bool check_receiver(Ref receiver, Class *holder) {
    if (!require_non_null(receiver)) return false;
    if (is_subtype(class_of(receiver), holder)) return true;
    SCOPED_TEXT actual = external_name(class_of(receiver));
    SCOPED_TEXT expected = external_name(holder);
    throw_new("java/lang/IllegalArgumentException", "object of type %s is not an instance of %s",
              actual, expected);
    return false;
}

static Value wrap_exception(void) {
    Ref target = take_exception();
    Ref wrapper = construct(BOOT_METHOD("java/lang/reflect/InvocationTargetException", "<init>",
                                        "(Ljava/lang/Throwable;)V"),
                            ARGUMENTS(ref_value(target)));
    if (wrapper) throw_object(wrapper);
    return NO_VALUE;
}

#define VALUE_OF(Box, letter)                                                                      \
    call_static(BOOT_METHOD("java/lang/" Box, "valueOf", "(" letter ")Ljava/lang/" Box ";"), &value)

/* Small values have canonical boxes (JLS 5.1.7). */
static Value box_result(Value value, char letter) {
    switch (letter) {
    case 'V': return NO_VALUE;
    case 'Z': return VALUE_OF("Boolean", "Z");
    case 'B': return VALUE_OF("Byte", "B");
    case 'C': return VALUE_OF("Character", "C");
    case 'S': return VALUE_OF("Short", "S");
    case 'I': return VALUE_OF("Integer", "I");
    case 'J': return VALUE_OF("Long", "J");
    case 'F':
    case 'D': return ref_value(box(value, letter));
    default: return value;
    }
}

#define NATIVE_CLASS NATIVE_METHOD_ACCESSOR

/* (method, receiver, arguments) */
NATIVE(invoke0) {
    Ref reflected = arguments[0].ref;
    Method *method = method_of_reflected(reflected);
    bool is_static = HAS_ACCESS(method, ACC_STATIC);
    if (!initialize_class(method->holder)) return NO_VALUE;
    if (!is_static && !check_receiver(arguments[1].ref, method->holder)) return NO_VALUE;

    Value values[method->info->argument_count + 1];
    values[0] = arguments[1];
    Ref parameter_types = FIELD(Ref, reflected, "java/lang/reflect/Method", "parameterTypes");
    if (!convert_arguments(arguments[2].ref, parameter_types, values + !is_static)) return NO_VALUE;

    bool is_exact = HAS_ACCESS(method, ACC_STATIC | ACC_PRIVATE | ACC_FINAL);
    Value result = is_exact ? call_method(method, values) : call_virtual(method, values);
    if (has_exception()) return wrap_exception();
    Class *type = class_of_mirror(FIELD(Ref, reflected, "java/lang/reflect/Method", "returnType"));
    return type->kind == CLASS_PRIMITIVE ? box_result(result, type->letter) : result;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS NATIVE_CONSTRUCTOR_ACCESSOR

/* (constructor, arguments) */
NATIVE(newInstance0) {
    Ref reflected = arguments[0].ref;
    Method *constructor = method_of_reflected(reflected);
    /* Done first, because a failed initialisation is not wrapped. */
    if (!initialize_class(constructor->holder) || !check_instantiable(constructor->holder))
        return NO_VALUE;

    Value values[constructor->info->argument_count];
    Ref parameter_types = FIELD(Ref, reflected, "java/lang/reflect/Constructor", "parameterTypes");
    if (!convert_arguments(arguments[1].ref, parameter_types, values)) return NO_VALUE;
    Ref object = construct(constructor, values);
    return object ? ref_value(object) : wrap_exception();
}
