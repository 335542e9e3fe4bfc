#include <jni.h>
#include <stdio.h>
#include <stdlib.h>

JNIEXPORT void Java_NativeAllocation_fill(JNIEnv *env, jclass type, jobjectArray texts) {
    for (jint i = 0; i < (*env)->GetArrayLength(env, texts); i++) {
        char text[16];
        sprintf(text, "%d", i);
        jstring string = (*env)->NewStringUTF(env, text);
        (*env)->SetObjectArrayElement(env, texts, i, string);
        (*env)->DeleteLocalRef(env, string);
    }
}

JNIEXPORT jint Java_NativeAllocation_countWrong(JNIEnv *env, jclass type, jobjectArray texts) {
    jint wrong = 0;
    for (jint i = 0; i < (*env)->GetArrayLength(env, texts); i++) {
        jstring string = (*env)->GetObjectArrayElement(env, texts, i);
        const char *text = (*env)->GetStringUTFChars(env, string, NULL);
        wrong += atoi(text) != i;
        (*env)->ReleaseStringUTFChars(env, string, text);
        (*env)->DeleteLocalRef(env, string);
    }
    return wrong;
}

JNIEXPORT void Java_NativeAllocation_fail(JNIEnv *env, jclass type, jint number) {
    char text[16];
    sprintf(text, "%d", number);
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), text);
}
