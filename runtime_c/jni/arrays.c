/* The JNI functions for arrays.
 *
 * Only critical access hands out an array's own memory. Get<Type>ArrayElements copies, because code
 * written against HotSpot expects JNI_ABORT to undo its writes, and may release on another thread.
 */
#include "jni.h"

enum { JNI_COMMIT = 1, JNI_ABORT = 2 };

int32_t JNI(GetArrayLength, jobject array) {
    IN_JAVA;
    return array_length(*array);
}

jobject JNI(NewObjectArray, int32_t length, jobject element, jobject initial) {
    IN_JAVA;
    Class *type = resolve_class(element);
    Ref array = initialize_class(type) ? new_array_of(type, length) : 0;
    if (array && resolve(initial))
        for (int32_t i = 0; i < length; i++) set_element(array, i, *initial);
    return new_local(array);
}

static bool check_index(Ref array, int32_t index) {
    if ((uint32_t)index < (uint32_t)array_length(array)) return true;
    throw_bad_index(index, array_length(array));
    return false;
}

jobject JNI(GetObjectArrayElement, jobject array, int32_t index) {
    IN_JAVA;
    return check_index(*array, index) ? new_local(ELEMENTS(Ref, *array)[index]) : NULL;
}

static void throw_type_mismatch(Ref array, int32_t index, Ref value) {
    SCOPED_TEXT value_type = external_name(class_of(value));
    SCOPED_TEXT array_type = source_type_name(class_of(array)->name);
    char *inside_brackets = strchr(array_type, ']');
    throw_new("java/lang/ArrayStoreException", "type mismatch: can not store %s to %.*s%d%s",
              value_type, (int)(inside_brackets - array_type), array_type, index, inside_brackets);
}

void JNI(SetObjectArrayElement, jobject array, int32_t index, jobject element) {
    IN_JAVA;
    if (!check_index(*array, index)) return;
    Ref value = resolve(element);
    if (!value || is_subtype(class_of(value), class_of(*array)->element))
        set_element(*array, index, value);
    else
        throw_type_mismatch(*array, index, value);
}

static jobject new_primitive_array(char letter, int32_t length) {
    IN_JAVA;
    return new_local(new_array_of(primitive_class(letter), length));
}

static void *copy_elements(jobject array, jboolean *is_copy) {
    IN_JAVA;
    size_t size = contents_size(*array);
    void *copy = malloc(MAX(size, 1));
    if (!copy) {
        throw_out_of_memory("C heap space");
        return NULL;
    }
    report_copy(is_copy, true);
    return memcpy(copy, ELEMENTS(char, *array), size);
}

static void release_elements(jobject array, void *copy, int32_t mode) {
    if (mode != JNI_ABORT) {
        IN_JAVA;
        memcpy(ELEMENTS(char, *array), copy, contents_size(*array));
    }
    if (mode != JNI_COMMIT) free(copy);
}

#define PRIMITIVE_ARRAYS(Name, Type, letter)                                                       \
    jobject JNI(New##Name##Array, int32_t length) { return new_primitive_array(letter, length); }  \
    Type *JNI(Get##Name##ArrayElements, jobject array, jboolean *is_copy) {                        \
        return copy_elements(array, is_copy);                                                      \
    }                                                                                              \
    void JNI(Release##Name##ArrayElements, jobject array, Type *copy, int32_t mode) {              \
        release_elements(array, copy, mode);                                                       \
    }                                                                                              \
    void JNI(Get##Name##ArrayRegion, jobject array, int32_t start, int32_t length, Type *out) {    \
        IN_JAVA;                                                                                   \
        if (check_array_region(*array, start, length) && length)                                   \
            memmove(out, ELEMENTS(Type, *array) + start, length * sizeof(Type));                   \
    }                                                                                              \
    void JNI(Set##Name##ArrayRegion, jobject array, int32_t start, int32_t length,                 \
             const Type *in) {                                                                     \
        IN_JAVA;                                                                                   \
        if (check_array_region(*array, start, length) && length)                                   \
            memmove(ELEMENTS(Type, *array) + start, in, length * sizeof(Type));                    \
    }
JNI_PRIMITIVE_TYPES(PRIMITIVE_ARRAYS)

void *JNI(GetPrimitiveArrayCritical, jobject array, jboolean *is_copy) {
    IN_JAVA;
    vector_push(&self->pinned, *array);
    report_copy(is_copy, false);
    return ELEMENTS(char, *array);
}

/* The mode only concerns copies. Arrays may be released in any order. */
void JNI(ReleasePrimitiveArrayCritical, jobject array) {
    IN_JAVA;
    Vector *pinned = &self->pinned;
    for (size_t i = pinned->count; i--;) {
        if (pinned->items[i] != *array) continue;
        pinned->items[i] = pinned->items[--pinned->count];
        return;
    }
}
