/* The JNI functions for exceptions. Under IN_JAVA the pending one is `earlier_exception`. */
#include "jni.h"

int32_t JNI(Throw, jobject exception) {
    IN_JAVA;
    if (!resolve(exception)) return JNI_ERR;
    throw_object(*exception);
    return JNI_OK;
}

int32_t JNI(ThrowNew, jobject mirror, const char *message) {
    IN_JAVA;
    Class *type = resolve_class(mirror);
    const char *descriptor = message ? "(Ljava/lang/String;)V" : "()V";
    Method *constructor = declared_method(type, "<init>", descriptor);
    if (!constructor) {
        SCOPED_TEXT text = describe_method(type->name, "<init>", descriptor);
        throw_new("java/lang/NoSuchMethodError", "'%s'", text);
        return JNI_ERR;
    }
    Ref string = new_string(message);
    Ref exception = has_exception() ? 0 : construct(constructor, ARGUMENTS(ref_value(string)));
    if (!exception) return JNI_ERR;
    throw_object(exception);
    return JNI_OK;
}

/* The collector may move the exception, but never changes whether there is one. */
jboolean JNI(ExceptionCheck) { return self->state.exception != 0; }

jobject JNI(ExceptionOccurred) {
    if (!jni_ExceptionCheck(env)) return NULL;
    IN_JAVA;
    return new_local(earlier_exception);
}

void JNI(ExceptionClear) {
    IN_JAVA;
    earlier_exception = 0;
}

void JNI(ExceptionDescribe) {
    IN_JAVA;
    Ref exception = earlier_exception;
    if (!exception) return;
    earlier_exception = 0;
    SCOPED_TEXT name =
        self->object ? string_text(FIELD(Ref, self->object, "java/lang/Thread", "name")) : NULL;
    fprintf(stderr, "Exception in thread \"%s\" ", name ? name : "");
    call_virtual(BOOT_METHOD("java/lang/Throwable", "printStackTrace", "()V"),
                 ARGUMENTS(ref_value(exception)));
    if (!take_exception()) return;
    SCOPED_TEXT type = external_name(class_of(exception));
    fprintf(stderr, ". Uncaught exception of type %s.\n", type);
}

void JNI(FatalError, const char *message) { fatal("FATAL ERROR in native method: %s", message); }
