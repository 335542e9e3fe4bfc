/* The natives of Jni.java. They report through its `note`, so that all output is in order. */
#include <jni.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define J(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define NATIVE(Type, name, ...)                                                                    \
    JNIEXPORT Type Java_Jni_##name(JNIEnv *env, jobject self, ##__VA_ARGS__)
#define STATIC(name, descriptor) J(GetStaticMethodID, program, name, descriptor)
#define STRING "Ljava/lang/String;"
#define OBJECT "Ljava/lang/Object;"

static JavaVM *vm;
static jclass program;

static void note(JNIEnv *env, jobject value) {
    J(CallStaticVoidMethod, program, STATIC("note", "(" OBJECT ")V"), value);
}

static void say(JNIEnv *env, const char *format, ...) {
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    note(env, J(NewStringUTF, text));
}

static void note_thrown(JNIEnv *env) {
    jthrowable thrown = J(ExceptionOccurred);
    J(ExceptionClear);
    note(env, thrown);
}

static void collect(JNIEnv *env) { J(CallStaticVoidMethod, program, STATIC("collect", "()V")); }

static jint increment(JNIEnv *env, jclass self, jint value) { return value + 1; }

JNIEXPORT jint JNI_OnLoad(JavaVM *given, void *reserved) {
    JNIEnv *env;
    vm = given;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    program = J(NewGlobalRef, J(FindClass, "Jni"));
    J(RegisterNatives, program, &(JNINativeMethod){"registered_late", "(I)I", increment}, 1);
    say(env, "loaded, version %x", J(GetVersion));
    return JNI_VERSION_1_8;
}

NATIVE(jdouble, spill, jint a, jdouble b, jlong c, jfloat d, jbyte e, jdouble f, jshort g, jfloat h,
       jchar i, jdouble j, jboolean k, jfloat l, jint m, jdouble n, jlong o, jfloat p, jintArray q,
       jdouble r) {
    say(env, "%d %g %ld %g %d %g %d %g %d %g %d %g %d %g %ld %g %d", a, b, c, d, e, f, g, h, i, j,
        k, l, m, n, o, p, J(GetArrayLength, q));
    return r;
}

NATIVE(jbyte, narrow, jint value) { return value; }
NATIVE(jint, overloaded__I, jint value) { return -value; }
NATIVE(jint, overloaded___3Ljava_lang_String_2, jarray all) { return J(GetArrayLength, all); }
NATIVE(jint, registered_1late, jint value) { return 2 * value; }
NATIVE(void, unregister) { J(UnregisterNatives, program); }

static jobject call_with_list(JNIEnv *env, jmethodID method, ...) {
    va_list list;
    va_start(list, method);
    jobject result = J(CallStaticObjectMethodV, program, method, list);
    va_end(list);
    return result;
}

NATIVE(void, calls, jobject receiver) {
    jmethodID mix = STATIC("mix", "(ZBCSIJFD" OBJECT ")" STRING);
    note(env,
         J(CallStaticObjectMethod, program, mix, 1, -2, 'c', -4, 5, 1L << 40, 7.5f, 8.5, self));
    note(env, call_with_list(env, mix, 0, 2, 'd', 4, -5, -6L, 0.25f, 1e100, NULL));
    jvalue values[] = {{.z = 1},  {.b = -1}, {.c = 'e'}, {.s = -3},  {.i = 4},
                       {.j = -5}, {.f = 6},  {.d = 7},   {.l = self}};
    note(env, J(CallStaticObjectMethodA, program, mix, values));
    say(env, "%g", J(CallStaticFloatMethod, program, STATIC("half", "(F)F"), 3.0f));

    jclass sample = J(GetObjectClass, receiver), base = J(GetSuperclass, sample);
    jmethodID name = J(GetMethodID, base, "name", "()" STRING);
    note(env, J(CallObjectMethod, receiver, name));
    note(env, J(CallNonvirtualObjectMethod, receiver, base, name));
    note(env, J(NewObject, sample, J(GetMethodID, sample, "<init>", "(ID)V"), 3, 4.5));
    note(env, J(AllocObject, sample));
    jmethodID length = J(GetMethodID, J(FindClass, "java/lang/CharSequence"), "length", "()I");
    say(env, "%d", J(CallIntMethod, J(NewStringUTF, "four"), length));
}

NATIVE(jint, recurse, jint depth) {
    jstring held = J(NewStringUTF, "x");
    if (!depth) collect(env);
    jint below = J(CallStaticIntMethod, program, STATIC("descend", "(I)I"), depth);
    return below + J(GetStringLength, held);
}

NATIVE(void, fields, jobject sample) {
    jclass type = J(GetObjectClass, sample);
#define FIELD(name, descriptor) sample, J(GetFieldID, type, name, descriptor)
    J(SetBooleanField, FIELD("z", "Z"), JNI_TRUE);
    J(SetByteField, FIELD("b", "B"), -1);
    J(SetCharField, FIELD("c", "C"), 0xfffe);
    J(SetShortField, FIELD("s", "S"), J(GetByteField, FIELD("b", "B")) * 300);
    J(SetIntField, FIELD("i", "I"), J(GetIntField, FIELD("i", "I")) + 1);
    J(SetLongField, FIELD("j", "J"), -(1L << 50));
    J(SetFloatField, FIELD("f", "F"), J(GetDoubleField, FIELD("d", "D")));
    J(SetDoubleField, FIELD("d", "D"), J(GetCharField, FIELD("c", "C")));
    collect(env);
    J(SetObjectField, FIELD("l", OBJECT), J(NewStringUTF, "young"));
    J(SetStaticLongField, type, J(GetStaticFieldID, type, "total", "J"), 77);
    J(SetStaticObjectField, type, J(GetStaticFieldID, type, "label", STRING),
      J(GetObjectField, FIELD("l", OBJECT)));
}

NATIVE(void, strings, jstring text) {
    const char *bytes = J(GetStringUTFChars, text, NULL);
    say(env, "%d chars, %d bytes, %zu", J(GetStringLength, text), J(GetStringUTFLength, text),
        strlen(bytes));
    jmethodID equals = J(GetMethodID, J(GetObjectClass, text), "equals", "(" OBJECT ")Z");
    say(env, "%d", J(CallBooleanMethod, text, equals, J(NewStringUTF, bytes)));
    J(ReleaseStringUTFChars, text, bytes);
    const jchar *chars = J(GetStringChars, text, NULL);
    say(env, "%d", J(CallBooleanMethod, text, equals, J(NewString, chars, 6)));
    J(ReleaseStringChars, text, chars);
    chars = J(GetStringCritical, text, NULL);
    jchar euro = chars[3], region[2];
    J(ReleaseStringCritical, text, chars);
    unsigned char encoded[8];
    J(GetStringRegion, text, 4, 2, region);
    J(GetStringUTFRegion, text, 1, 2, (char *)encoded);
    say(env, "%x %x %x %x %x", euro, region[0], region[1], encoded[0], encoded[2]);
    J(GetStringRegion, text, 5, 2, region);
    note_thrown(env);
}

NATIVE(void, arrays, jintArray numbers) {
    jint *elements = J(GetIntArrayElements, numbers, NULL);
    elements[0] = 10;
    J(ReleaseIntArrayElements, numbers, elements, JNI_COMMIT);
    elements[1] = 20;
    J(ReleaseIntArrayElements, numbers, elements, JNI_ABORT);
    J(SetIntArrayRegion, numbers, 2, 1, &(jint){30});
    J(SetIntArrayRegion, numbers, 2, 2, (jint[2]){0});
    note_thrown(env);

    jdouble pair[2];
    jdoubleArray doubles = J(NewDoubleArray, 3);
    J(SetDoubleArrayRegion, doubles, 1, 1, &(jdouble){2.5});
    J(GetDoubleArrayRegion, doubles, 0, 2, pair);
    say(env, "%g %g", pair[0], pair[1]);
    J(NewLongArray, -1);
    note_thrown(env);

    jarray texts = J(NewObjectArray, 2, J(FindClass, "java/lang/String"), J(NewStringUTF, "first"));
    note(env, J(GetObjectArrayElement, texts, 1));
    J(SetObjectArrayElement, texts, 0, numbers);
    note_thrown(env);
    J(GetObjectArrayElement, texts, 2);
    note_thrown(env);
}

NATIVE(void, critical, jbyteArray bytes) {
    jbyteArray source = J(NewByteArray, 4);
    J(SetByteArrayRegion, source, 0, 4, (jbyte[]){1, 2, 3, -4});
    void *to = J(GetPrimitiveArrayCritical, bytes, NULL);
    void *from = J(GetPrimitiveArrayCritical, source, NULL);
    memcpy(to, from, 4);
    J(ReleasePrimitiveArrayCritical, bytes, to, 0);
    J(ReleasePrimitiveArrayCritical, source, from, JNI_ABORT);
}

/* Leaves only a global and a weak reference to a new string. */
static __attribute__((noinline)) jweak keep(JNIEnv *env, jobject *global) {
    jobject local = J(NewStringUTF, "kept");
    jweak weak = J(NewWeakGlobalRef, local);
    *global = J(NewGlobalRef, local);
    say(env, "kinds %d %d %d", J(GetObjectRefType, local), J(GetObjectRefType, *global),
        J(GetObjectRefType, weak));
    J(DeleteLocalRef, local);
    return weak;
}

NATIVE(void, references) {
    jobject global;
    jweak weak = keep(env, &global);
    collect(env);
    say(env, "same %d", J(IsSameObject, weak, global));
    note(env, global);
    J(DeleteGlobalRef, global);
    collect(env);
    say(env, "cleared %d %d", J(IsSameObject, weak, NULL), !J(NewLocalRef, weak));
    J(DeleteWeakGlobalRef, weak);

    J(PushLocalFrame, 16);
    jobject previous = NULL;
    for (int i = 0; i < 2000000; i++) {
        jobject next = J(NewLocalRef, self);
        J(DeleteLocalRef, previous);
        previous = next;
    }
    jobject survivor = J(PopLocalFrame, J(NewStringUTF, "survivor"));
    collect(env);
    note(env, survivor);
}

NATIVE(void, exceptions) {
    J(CallStaticVoidMethod, program, STATIC("fail", "()V"));
    jboolean was_pending = J(ExceptionCheck);
    note_thrown(env);
    say(env, "%d %d", was_pending, J(ExceptionCheck));
    J(ThrowNew, J(FindClass, "java/io/IOException"), "from C");
    note_thrown(env);
    J(FindClass, "no/Such");
    note_thrown(env);
    STATIC("absent", "()V");
    note_thrown(env);
    J(GetFieldID, program, "absent", "I");
    note_thrown(env);
    J(GetStaticFieldID, program, "absent", "I");
    note_thrown(env);
    J(AllocObject, J(FindClass, "java/lang/Number"));
    note_thrown(env);
    J(RegisterNatives, program, &(JNINativeMethod){"half", "(F)F", increment}, 1);
    note_thrown(env);
}

NATIVE(void, rethrow) {
    J(CallStaticVoidMethod, program, STATIC("fail", "()V"));
    jthrowable thrown = J(ExceptionOccurred);
    J(ExceptionClear);
    J(Throw, thrown);
}

NATIVE(void, classes, jobject method, jobject field) {
    jclass matrix = J(FindClass, "[[I"), objects = J(FindClass, "[" OBJECT);
    say(env, "%d %d %d %d", J(IsAssignableFrom, matrix, objects),
        J(IsAssignableFrom, objects, matrix), J(IsInstanceOf, NULL, matrix),
        J(IsVirtualThread, method));
    note(env, J(GetSuperclass, matrix));
    note(env, J(GetSuperclass, J(FindClass, "java/util/List")));
    note(env, J(GetModule, objects));
    note(env, J(ToReflectedMethod, program, J(FromReflectedMethod, method), JNI_TRUE));
    note(env, J(ToReflectedField, J(FindClass, "Jni$Sample"), J(FromReflectedField, field), 1));
}

NATIVE(jclass, define, jobject loader, jbyteArray array) {
    jbyte *bytes = J(GetByteArrayElements, array, NULL);
    jclass type = J(DefineClass, "Jni$Defined", loader, bytes, J(GetArrayLength, array));
    J(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
    return type;
}

NATIVE(jobject, buffers, jobject direct, jobject heap) {
    static char memory[] = {5, 6, 7};
    memset(J(GetDirectBufferAddress, direct), 42, J(GetDirectBufferCapacity, direct));
    say(env, "%d %ld", !J(GetDirectBufferAddress, heap), J(GetDirectBufferCapacity, heap));
    return J(NewDirectByteBuffer, memory, sizeof memory);
}

static void *visit(void *is_daemon) {
    JNIEnv *env;
    for (int round = 0; round < 2; round++) {
        jint before = (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
        JavaVMAttachArgs arguments = {JNI_VERSION_1_8, round ? NULL : "visitor", NULL};
        (is_daemon ? (*vm)->AttachCurrentThreadAsDaemon
                   : (*vm)->AttachCurrentThread)(vm, (void **)&env, &arguments);
        jstring held = J(NewStringUTF, "held");
        J(CallStaticVoidMethod, J(FindClass, "Jni"), STATIC("onAttached", "()V"));
        say(env, "%d %d", before, J(GetStringLength, held));
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

NATIVE(void, threads) {
    for (long is_daemon = 0; is_daemon < 2; is_daemon++) {
        pthread_t thread;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        if (is_daemon) pthread_attr_setstacksize(&attributes, 256 << 10);
        pthread_create(&thread, &attributes, visit, (void *)is_daemon);
        pthread_join(thread, NULL);
    }
    say(env, "detaching under Java frames: %d", (*vm)->DetachCurrentThread(vm));
}

NATIVE(void, monitors, jobject other) {
    jclass thread = J(FindClass, "java/lang/Thread");
    jmethodID holds = J(GetStaticMethodID, thread, "holdsLock", "(" OBJECT ")Z");
    J(MonitorEnter, other);
    say(env, "%d %d", J(CallStaticBooleanMethod, thread, holds, self),
        J(CallStaticBooleanMethod, thread, holds, other));
    J(MonitorExit, other);
    say(env, "%d", J(CallStaticBooleanMethod, thread, holds, other));
    J(MonitorExit, other);
}
