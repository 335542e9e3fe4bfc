/* The JNI functions for strings. They all copy, since most strings are not stored as UTF-16. */
#include "jni.h"

jobject JNI(NewString, const uint16_t *chars, int32_t length) {
    IN_JAVA;
    return new_local(new_string_from_chars(chars, length));
}

jobject JNI(NewStringUTF, const char *text) {
    IN_JAVA;
    return new_local(new_string(text));
}

int32_t JNI(GetStringLength, jobject string) {
    IN_JAVA;
    return string_length(*string);
}

static void copy_chars(Ref string, int32_t start, int32_t length, uint16_t *out) {
    for (int32_t i = 0; i < length; i++) out[i] = string_char(string, start + i);
}

const uint16_t *JNI(GetStringChars, jobject string, jboolean *is_copy) {
    IN_JAVA;
    int32_t length = string_length(*string);
    uint16_t *chars = allocate_zeroed((length + (size_t)1) * sizeof *chars);
    copy_chars(*string, 0, length, chars);
    report_copy(is_copy, true);
    return chars;
}

const uint16_t *JNI(GetStringCritical, jobject string, jboolean *is_copy) {
    return jni_GetStringChars(env, string, is_copy);
}

char *JNI(GetStringUTFChars, jobject string, jboolean *is_copy) {
    IN_JAVA;
    report_copy(is_copy, true);
    return string_text(resolve(string));
}

void JNI(ReleaseStringChars, jobject string UNUSED, uint16_t *chars) { free(chars); }
void JNI(ReleaseStringCritical, jobject string UNUSED, uint16_t *chars) { free(chars); }
void JNI(ReleaseStringUTFChars, jobject string UNUSED, char *text) { free(text); }

int64_t JNI(GetStringUTFLengthAsLong, jobject string) {
    SCOPED_TEXT text = jni_GetStringUTFChars(env, string, NULL);
    return strlen(text);
}

int32_t JNI(GetStringUTFLength, jobject string) {
    int64_t length = jni_GetStringUTFLengthAsLong(env, string);
    return MIN(length, INT32_MAX - 1);
}

static bool check_region(Ref string, int32_t start, int32_t length) {
    if (start >= 0 && length >= 0 && start <= string_length(string) - length) return true;
    throw_with_cause("java/lang/StringIndexOutOfBoundsException", NULL, 0);
    return false;
}

void JNI(GetStringRegion, jobject string, int32_t start, int32_t length, uint16_t *out) {
    IN_JAVA;
    if (check_region(*string, start, length)) copy_chars(*string, start, length, out);
}

/* The specification does not promise the final NUL, but the JDK's libraries count on it. */
void JNI(GetStringUTFRegion, jobject string, int32_t start, int32_t length, char *out) {
    IN_JAVA;
    if (!check_region(*string, start, length) || !out) return;
    SCOPED_TEXT text = string_region_text(*string, start, length);
    strcpy(out, text);
}
