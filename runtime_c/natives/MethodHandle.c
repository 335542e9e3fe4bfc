/* Bytecode never reaches the declarations of the signature polymorphic methods, because each call
 * is linked to an adapter. Only reflection and JNI do, and they are refused. */
#include "natives.h"

#define NATIVE_CLASS "java/lang/invoke/MethodHandle"

static Value refuse_reflective_call(const char *name) {
    throw_new("java/lang/UnsupportedOperationException",
              "MethodHandle.%s cannot be invoked reflectively", name);
    return NO_VALUE;
}

NATIVE(invoke) { return refuse_reflective_call("invoke"); }
NATIVE(invokeExact) { return refuse_reflective_call("invokeExact"); }

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/invoke/VarHandle"

static Value refuse_access(const Value *arguments __attribute__((unused))) {
    throw_new("java/lang/UnsupportedOperationException",
              "VarHandle access mode methods cannot be invoked reflectively");
    return NO_VALUE;
}
NATIVE_BIND(NULL, NULL, refuse_access);
