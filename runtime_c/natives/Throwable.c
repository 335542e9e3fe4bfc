#include "natives.h"

#define NATIVE_CLASS "java/lang/Throwable"

NATIVE(fillInStackTrace) {
    fill_in_stack_trace(arguments[0].ref);
    return arguments[0];
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/StackTraceElement"

NATIVE(initStackTraceElements) {
    if (require_non_null(arguments[1].ref))
        fill_stack_trace_elements(arguments[0].ref, arguments[1].ref);
    return NO_VALUE;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/NullPointerException"

NATIVE(getExtendedNPEMessage) {
    uint32_t bci;
    Method *method = throwing_method(arguments[0].ref, &bci);
    if (!method || HAS_ACCESS(method, ACC_NATIVE) || options.plain_null_messages) return NO_VALUE;
    uint64_t place = (uint64_t)(method - method->holder->methods) << 16 | bci;
    const BytesTable *message = (const BytesTable *)ask(
        derive_key(method->holder->key, ASK_NULL_MESSAGE, place),
        (PythonRequest){ASK_NULL_MESSAGE, .arguments = {(uintptr_t)method, bci}});
    return ref_value(message->bytes.count ? new_string(ITEMS(char, message, message->bytes)) : 0);
}
