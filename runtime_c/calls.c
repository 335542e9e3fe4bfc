/* Calls from C to Java, and the way into a method that has no compiled code. */
#include "calls.h"

#include "jit/jit.h"
#include "natives/natives.h"

extern const NativeEntry __start_vm_natives[], __stop_vm_natives[];

Value ignore_native(const Value *arguments) {
    (void)arguments;
    return NO_VALUE;
}

Value call_method(Method *method, const Value *arguments) {
    Result result = cpu_call_java(method, arguments, method->info->argument_count);
    if (LIKELY(!(Ref)result.exception)) return result.value;
    throw_object(result.exception);
    return NO_VALUE;
}

Value call_virtual(Method *resolved, const Value *arguments) {
    if (!require_non_null(arguments[0].ref)) return NO_VALUE;
    Method *target = virtual_target(class_of(arguments[0].ref), resolved);
    if (target) return call_method(target, arguments);
    throw_not_implemented(arguments[0].ref, ADDRESS(resolved->holder));
    return NO_VALUE;
}

Value call_static(Method *method, const Value *arguments) {
    return initialize_class(method->holder) ? call_method(method, arguments) : NO_VALUE;
}

Ref construct(Method *constructor, const Value *arguments) {
    Class *type = constructor->holder;
    Ref object = !has_exception() && initialize_class(type) ? allocate_instance(type) : 0;
    if (!object) return 0;
    Value all[constructor->info->argument_count];
    all[0] = ref_value(object);
    for (size_t i = 1; i < COUNT_OF(all); i++) all[i] = arguments[i - 1];
    call_method(constructor, all);
    return has_exception() ? 0 : object;
}

static bool has_name(const Method *method, const char *wanted) {
    if (!wanted) return method->info->flags & MEMBER_POLYMORPHIC;
    return *wanted == *NAME_OF(method) && !strcmp(wanted, NAME_OF(method));
}

static NativeFunction find_vm_native(const Method *method) {
    if (method->holder->loader != &boot_loader) return NULL;
    for (const NativeEntry *entry = __start_vm_natives; entry < __stop_vm_natives; entry++)
        if (has_name(method, entry->name) && !strcmp(entry->class_name, method->holder->name) &&
            (!entry->descriptor || !strcmp(entry->descriptor, DESCRIPTOR_OF(method))))
            return entry->function;
    return NULL;
}

void bind_method(Method *method) {
    if (LIKELY(LOAD_ACQUIRE(method->binding))) return;
    bool is_native = HAS_ACCESS(method, ACC_NATIVE);
    NativeFunction function =
        is_native || method->info->flags & MEMBER_INTRINSIC ? find_vm_native(method) : NULL;
    if (function) method->native = function;
    STORE_RELEASE(method->binding, function                           ? BINDING_VM
                                   : is_native                        ? BINDING_JNI
                                   : HAS_ACCESS(method, ACC_ABSTRACT) ? BINDING_ABSTRACT
                                                                      : BINDING_BYTECODE);
}

static Value run_native(Method *method, const Value *arguments) {
    if (!check_stack()) return NO_VALUE;
    Ref lock = !HAS_ACCESS(method, ACC_SYNCHRONIZED) ? 0
               : HAS_ACCESS(method, ACC_STATIC)      ? method->holder->mirror
                                                     : arguments[0].ref;
    Frame frame;
    push_frame(&frame, FRAME_NATIVE, method, 0);
    Value result = NO_VALUE;
    if (!lock || monitor_enter(lock)) {
        result = method->binding == BINDING_VM ? ((NativeFunction)method->native)(arguments)
                                               : call_jni_method(method, arguments);
        if (lock) monitor_exit(lock);
    }
    pop_frame(&frame);
    return result;
}

static void throw_selection_error(const Method *method, Ref receiver) {
    SCOPED_TEXT text =
        describe_method(method->holder->name, NAME_OF(method), DESCRIPTOR_OF(method));
    SCOPED_TEXT name = external_name(class_of(receiver));
    if (method->binding == BINDING_CONFLICT)
        throw_new("java/lang/IncompatibleClassChangeError",
                  "Conflicting default methods: receiver class %s inherits '%s' and another", name,
                  text);
    else if (method->binding == BINDING_NOT_PUBLIC)
        throw_new("java/lang/IllegalAccessError", "'%s'", text);
    else
        throw_new("java/lang/AbstractMethodError",
                  "Receiver class %s does not define or inherit an implementation of the resolved "
                  "method '%s'.",
                  name, text);
}

Result run_method(Method *method, const Value *passed) {
    /* They are passed in the caller's frame, which the collector does not scan if it is baseline.
     */
    Value arguments[method->info->argument_count + 1];
    for (size_t i = 0; i < method->info->argument_count; i++) arguments[i] = passed[i];
    bind_method(method);
    Value result = NO_VALUE;
    switch (method->binding) {
    case BINDING_VM:
    case BINDING_JNI: result = run_native(method, arguments); break;
    case BINDING_BYTECODE:
        if (find_code(method, ENTRY_NORMAL))
            return cpu_call_java(method, arguments, method->info->argument_count);
        result = interpret(method, arguments, ENTRY_NORMAL);
        break;
    default: throw_selection_error(method, arguments[0].ref);
    }
    return (Result){result, take_exception()};
}
