/* The JNI functions for an object's class, fields and monitor, and for direct buffers. */
#include "jni.h"

static bool is_non_null_instance(jobject handle, Class *type) {
    return resolve(handle) && is_subtype(class_of(*handle), type);
}

jobject JNI(GetObjectClass, jobject object) {
    IN_JAVA;
    return new_local(class_of(*object)->mirror);
}

jboolean JNI(IsInstanceOf, jobject object, jobject mirror) {
    IN_JAVA;
    return !resolve(object) || is_non_null_instance(object, resolve_class(mirror));
}

jboolean JNI(IsVirtualThread, jobject object) {
    IN_JAVA;
    return is_non_null_instance(object, BOOT_CLASS("java/lang/BaseVirtualThread"));
}

/* A static field's offset is its address, so it goes with a null object. */
static void *place_of(jobject object, const Field *field) {
    return (void *)((uintptr_t)address_of(resolve(object)) + field->offset);
}

static inline jvalue get_field(jobject object, const Field *field, char letter) {
    IN_JAVA;
    return to_native(load_value(place_of(object, field), letter), letter);
}

static inline void set_field(jobject object, const Field *field, char letter, jvalue value) {
    IN_JAVA;
    if (letter == 'L')
        store_ref(place_of(object, field), resolve(value.object));
    else
        store_value(place_of(object, field), letter, from_native(value, letter));
    if (HAS_ACCESS(field, ACC_VOLATILE)) full_fence();
}

#define FIELD_ACCESSORS(Name, Type, letter)                                                        \
    Type JNI(Get##Name##Field, jobject object, Field *field) {                                     \
        return JVALUE_AS(Type, get_field(object, field, letter));                                  \
    }                                                                                              \
    Type JNI(GetStatic##Name##Field, jobject mirror UNUSED, Field *field) {                        \
        return JVALUE_AS(Type, get_field(NULL, field, letter));                                    \
    }                                                                                              \
    void JNI(Set##Name##Field, jobject object, Field *field, Type value) {                         \
        set_field(object, field, letter, JVALUE_OF(Type, value));                                  \
    }                                                                                              \
    void JNI(SetStatic##Name##Field, jobject mirror UNUSED, Field *field, Type value) {            \
        set_field(NULL, field, letter, JVALUE_OF(Type, value));                                    \
    }
JNI_VALUE_TYPES(FIELD_ACCESSORS)

static int32_t use_monitor(jobject object, uint32_t (*operation)(Ref)) {
    IN_JAVA;
    if (resolve(object))
        operation(*object);
    else
        throw_null_pointer();
    return has_exception() ? JNI_ERR : JNI_OK;
}

int32_t JNI(MonitorEnter, jobject object) { return use_monitor(object, monitor_enter); }
int32_t JNI(MonitorExit, jobject object) { return use_monitor(object, monitor_exit); }

jobject JNI(NewDirectByteBuffer, void *address, int64_t capacity) {
    IN_JAVA;
    return new_local(construct(BOOT_METHOD("java/nio/DirectByteBuffer", "<init>", "(JJ)V"),
                               ARGUMENTS(long_value((intptr_t)address), long_value(capacity))));
}

static bool is_direct_buffer(jobject object) {
    return is_non_null_instance(object, BOOT_CLASS("sun/nio/ch/DirectBuffer"));
}

void *JNI(GetDirectBufferAddress, jobject buffer) {
    IN_JAVA;
    return is_direct_buffer(buffer) ? FIELD(void *, *buffer, "java/nio/Buffer", "address") : NULL;
}

int64_t JNI(GetDirectBufferCapacity, jobject buffer) {
    IN_JAVA;
    return is_direct_buffer(buffer) ? FIELD(int32_t, *buffer, "java/nio/Buffer", "capacity") : -1;
}
