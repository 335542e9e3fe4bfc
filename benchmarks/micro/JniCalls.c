/* The native methods of JniCalls.java. */
#include <jni.h>

static jmethodID add;

JNIEXPORT jint JNICALL Java_JniCalls_mix(JNIEnv *env, jclass type, jint a, jint b) {
    return (jint)(a * 31u + b);
}

JNIEXPORT jint JNICALL Java_JniCalls_sum(JNIEnv *env, jclass type, jintArray array) {
    jsize length = (*env)->GetArrayLength(env, array);
    jint *values = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
    unsigned sum = 0;
    for (jsize i = 0; i < length; i++) sum += values[i];
    (*env)->ReleasePrimitiveArrayCritical(env, array, values, JNI_ABORT);
    return (jint)sum;
}

JNIEXPORT void JNICALL Java_JniCalls_report(JNIEnv *env, jobject self, jint amount) {
    if (!add) add = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, self), "add", "(I)V");
    (*env)->CallVoidMethod(env, self, add, amount);
}
