/* What the JNI functions share.
 *
 * A jobject points to a Ref, on the thread's stack of local references or in a global handle. A
 * jmethodID is a Method and a jfieldID a Field. A JNIEnv points into the current Thread, which is
 * quicker to find as `self`, so the functions ignore theirs.
 */
#pragma once
#include "calls.h"
#include "classes.h"
#include "heap.h"

typedef const void *JNIEnv;
typedef const void *JavaVM;
typedef Ref *jobject;
typedef uint8_t jboolean;
typedef union {
    uint64_t bits;
    jobject object;
} jvalue;

enum { JNI_OK = 0, JNI_ERR = -1, JNI_EDETACHED = -2, JNI_EVERSION = -3 };
enum { JNI_ENOMEM = -4, JNI_EEXIST = -5 };
enum { JNI_NEWEST_VERSION = 0x180000 };

bool is_supported_jni_version(int32_t version);

/* Throws UnsupportedOperationException from outside the Java state, and returns 0. */
intptr_t throw_unsupported(const char *function);

/* The name that JNI gives each type, its C type and its descriptor letter, in the table's order. */
#define JNI_PRIMITIVE_TYPES(X)                                                                     \
    X(Boolean, jboolean, 'Z')                                                                      \
    X(Byte, int8_t, 'B')                                                                           \
    X(Char, uint16_t, 'C')                                                                         \
    X(Short, int16_t, 'S')                                                                         \
    X(Int, int32_t, 'I')                                                                           \
    X(Long, int64_t, 'J')                                                                          \
    X(Float, float, 'F')                                                                           \
    X(Double, double, 'D')
#define JNI_VALUE_TYPES(X) X(Object, jobject, 'L') JNI_PRIMITIVE_TYPES(X)

#define UNUSED __attribute__((unused))

/* The name and parameters of a function of the table. */
#define JNI(name, ...) jni_##name(JNIEnv *env UNUSED, ##__VA_ARGS__)

/* Runs the rest of the block in the Java state. An exception that is pending is put aside, so that
 * the runtime and Java code start without one, and comes back unless another is thrown. */
#define IN_JAVA __attribute__((cleanup(leave_jni))) Ref earlier_exception = enter_jni()

static inline Ref enter_jni(void) {
    enter_java();
    Ref pending = self->state.exception;
    self->state.exception = 0;
    return pending;
}

static inline void leave_jni(const Ref *earlier_exception) {
    if (!self->state.exception) self->state.exception = *earlier_exception;
    leave_java();
}

/* The local references of one native method, or since one PushLocalFrame. */
typedef struct LocalFrame {
    struct LocalFrame *outer; /* a copy of the enclosing frame */
    Method *method;           /* the running native method; null if there is none */
    uint32_t base;            /* the index of its first entry in the thread's handles */
    uint32_t holes;           /* deleted entries below the top */
    uint32_t cursor;          /* where the search for a hole goes on */
    bool is_pushed;           /* by PushLocalFrame, so `outer` is malloc'd */
} LocalFrame;

extern __thread LocalFrame local_frame __attribute__((tls_model("initial-exec")));

/* Starts a frame, and keeps the current one in `saved`. */
static inline void open_local_frame(LocalFrame *saved, Method *method) {
    uint32_t base = self->handle_top - self->handles;
    *saved = local_frame;
    local_frame = (LocalFrame){.outer = saved, .method = method, .base = base, .cursor = base};
}

/* Ends a native method's or a thread's frame, with any that it pushed and did not pop. */
void close_local_frame(void);

jobject new_local(Ref object);

static inline Ref resolve(jobject handle) { return handle ? *handle : 0; }
static inline Class *resolve_class(jobject mirror) { return class_of_mirror(*mirror); }

static inline char value_letter(const char *descriptor) {
    return *descriptor == '[' ? 'L' : *descriptor;
}

/* C leaves the upper bits of a narrow value undefined, and takes any byte but 0 as true. */
static inline Value from_native(jvalue value, char letter) {
    switch (letter) {
    case 'L': return ref_value(resolve(value.object));
    case 'Z': return int_value((uint8_t)value.bits != 0);
    case 'B': return int_value((int8_t)value.bits);
    case 'C': return int_value((uint16_t)value.bits);
    case 'S': return int_value((int16_t)value.bits);
    case 'I':
    case 'F': return int_value((int32_t)value.bits);
    default: return (Value){.bits = value.bits};
    }
}

static inline jvalue to_native(Value value, char letter) {
    return letter == 'L' ? (jvalue){.object = new_local(value.ref)} : (jvalue){.bits = value.bits};
}

/* Between a jvalue and the member of the union that has that C type. */
#define JVALUE_AS(Type, value)                                                                     \
    ((union {                                                                                      \
         jvalue whole;                                                                             \
         Type part;                                                                                \
     }){.whole = (value)}                                                                          \
         .part)
#define JVALUE_OF(Type, value)                                                                     \
    ((union {                                                                                      \
         jvalue whole;                                                                             \
         Type part;                                                                                \
     }){.part = (value)}                                                                           \
         .whole)

static inline void report_copy(jboolean *is_copy, bool copied) {
    if (is_copy) *is_copy = copied;
}
