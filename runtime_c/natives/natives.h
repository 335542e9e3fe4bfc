/* The natives that the VM implements itself: one file per JDK class.
 *
 *     #define NATIVE_CLASS "java/lang/Object"
 *     NATIVE(hashCode) { return int_value(identity_hash(arguments[0].ref)); }
 *
 * They run in the Java state and take precedence over the JDK's libraries. `arguments` starts with
 * the receiver, and a long or a double is one argument. One may also replace a method that the JDK
 * marks @IntrinsicCandidate. A class's `registerNatives` does nothing if it is declared with
 * NATIVE_IGNORED; each method that it would have registered is then declared here.
 */
#pragma once
#include "calls.h"
#include "classes.h"
#include "heap.h"

typedef Value (*NativeFunction)(const Value *arguments);

typedef struct {
    const char *class_name;
    const char *name;       /* null matches the signature polymorphic methods */
    const char *descriptor; /* null matches any */
    NativeFunction function;
} NativeEntry;

#define NATIVE_PASTE_(a, b) a##b
#define NATIVE_PASTE(a, b) NATIVE_PASTE_(a, b)

/* Binds a name, given as a string, to a function that exists. */
#define NATIVE_BIND(name, descriptor, function)                                                    \
    static const NativeEntry NATIVE_PASTE(native_entry_, __COUNTER__)                              \
        __attribute__((used, section("vm_natives"), aligned(8))) = {NATIVE_CLASS, name,            \
                                                                    descriptor, function}

#define NATIVE_DEFINE_(function, name, descriptor)                                                 \
    static Value function(const Value *arguments);                                                 \
    NATIVE_BIND(name, descriptor, function);                                                       \
    static Value function(const Value *arguments __attribute__((unused)))

#define NATIVE_OVERLOAD(name, descriptor)                                                          \
    NATIVE_DEFINE_(NATIVE_PASTE(native_##name##_, __COUNTER__), #name, descriptor)
#define NATIVE(name) NATIVE_OVERLOAD(name, NULL)

/* For a native with nothing to do in this VM. It returns 0, false or null. */
Value ignore_native(const Value *arguments);
#define NATIVE_IGNORED(name) NATIVE_BIND(#name, NULL, ignore_native)

/* False after throwing NullPointerException. */
static inline bool require_non_null(Ref object) {
    if (!object) throw_null_pointer();
    return object;
}
