/* The JNI functions that call methods and make objects. Each comes in three variants, which take
 * the Java arguments as C's variable arguments, as a va_list, or as an array. */
#include <stdarg.h>

#include "jni.h"
#include "reflection.h"

typedef enum { VIRTUAL, NONVIRTUAL, STATIC, CONSTRUCTOR } CallKind;

/* Where the arguments come from: the list if there is one, else the array. */
typedef struct {
    va_list *list;
    const jvalue *array;
} Source;

static jvalue next_argument(Source *source, char letter) {
    if (!source->list) return *source->array++;
    switch (letter) {
    case 'L':
    case 'J': return (jvalue){.bits = va_arg(*source->list, uint64_t)};
    case 'F': return JVALUE_OF(float, va_arg(*source->list, double));
    case 'D': return JVALUE_OF(double, va_arg(*source->list, double));
    default: return (jvalue){.bits = va_arg(*source->list, unsigned)};
    }
}

/* 0 after throwing. */
static Ref instantiate(Class *type) {
    return check_instantiable(type) ? new_blank_object(type) : 0;
}

/* `target` is the receiver, or the class of a static method or a new object. */
static jvalue call(CallKind kind, jobject target, Method *method, char result_letter,
                   Source source) {
    IN_JAVA;
    Value arguments[method->info->argument_count + 1], *next = arguments;
    Ref receiver = 0;
    if (kind != STATIC) {
        receiver = kind == CONSTRUCTOR ? instantiate(resolve_class(target)) : resolve(target);
        if (!receiver && kind != CONSTRUCTOR) throw_null_pointer();
        if (!receiver) return (jvalue){0};
        *next++ = ref_value(receiver);
    }
    for (const char *type = DESCRIPTOR_OF(method) + 1; *type != ')'; type = skip_descriptor(type))
        *next++ = from_native(next_argument(&source, value_letter(type)), value_letter(type));

    Value result = kind == STATIC    ? call_static(method, arguments)
                   : kind == VIRTUAL ? call_virtual(method, arguments)
                                     : call_method(method, arguments);
    if (self->state.exception) return (jvalue){0};
    if (kind == CONSTRUCTOR) return to_native(ref_value(receiver), 'L');
    /* Libraries get away with CallObjectMethod for a void method on HotSpot. */
    if (result_letter == 'L' && *result_descriptor(DESCRIPTOR_OF(method)) == 'V')
        return (jvalue){0};
    return to_native(result, result_letter);
}

jobject JNI(AllocObject, jobject mirror) {
    IN_JAVA;
    return new_local(instantiate(resolve_class(mirror)));
}

/* The last arguments are the parameters before the method. */
#define VARIANTS(name, Type, letter, kind, ...)                                                    \
    Type JNI(name##A, __VA_ARGS__, Method *method, const jvalue *array) {                          \
        return JVALUE_AS(Type, call(kind, target, method, letter, (Source){.array = array}));      \
    }                                                                                              \
    Type JNI(name##V, __VA_ARGS__, Method *method, va_list given) {                                \
        va_list list;                                                                              \
        va_copy(list, given);                                                                      \
        jvalue result = call(kind, target, method, letter, (Source){.list = &list});               \
        va_end(list);                                                                              \
        return JVALUE_AS(Type, result);                                                            \
    }                                                                                              \
    Type JNI(name, __VA_ARGS__, Method *method, ...) {                                             \
        va_list list;                                                                              \
        va_start(list, method);                                                                    \
        jvalue result = call(kind, target, method, letter, (Source){.list = &list});               \
        va_end(list);                                                                              \
        return JVALUE_AS(Type, result);                                                            \
    }

#define CALLS(Name, Type, letter)                                                                  \
    VARIANTS(Call##Name##Method, Type, letter, VIRTUAL, jobject target)                            \
    VARIANTS(CallNonvirtual##Name##Method, Type, letter, NONVIRTUAL, jobject target,               \
             jobject mirror UNUSED)                                                                \
    VARIANTS(CallStatic##Name##Method, Type, letter, STATIC, jobject target)

JNI_VALUE_TYPES(CALLS)
CALLS(Void, int32_t, 'V') /* the caller ignores the result's register */
VARIANTS(NewObject, jobject, 'L', CONSTRUCTOR, jobject target)
