/* The JNI function table, in the order that the specification fixes. */
#include "jni.h"

/* clang-format off */
#define WITH_VARIANTS(name) F(name) F(name##V) F(name##A)
#define CALL(Name, ...) WITH_VARIANTS(Call##Name##Method)
#define CALL_NONVIRTUAL(Name, ...) WITH_VARIANTS(CallNonvirtual##Name##Method)
#define CALL_STATIC(Name, ...) WITH_VARIANTS(CallStatic##Name##Method)
#define GET_FIELD(Name, ...) F(Get##Name##Field)
#define SET_FIELD(Name, ...) F(Set##Name##Field)
#define GET_STATIC(Name, ...) F(GetStatic##Name##Field)
#define SET_STATIC(Name, ...) F(SetStatic##Name##Field)
#define NEW_ARRAY(Name, ...) F(New##Name##Array)
#define GET_ELEMENTS(Name, ...) F(Get##Name##ArrayElements)
#define RELEASE_ELEMENTS(Name, ...) F(Release##Name##ArrayElements)
#define GET_REGION(Name, ...) F(Get##Name##ArrayRegion)
#define SET_REGION(Name, ...) F(Set##Name##ArrayRegion)

#define FUNCTIONS                                                                                  \
    F(GetVersion) F(DefineClass) F(FindClass)                                                      \
    F(FromReflectedMethod) F(FromReflectedField) F(ToReflectedMethod)                              \
    F(GetSuperclass) F(IsAssignableFrom) F(ToReflectedField)                                       \
    F(Throw) F(ThrowNew) F(ExceptionOccurred) F(ExceptionDescribe) F(ExceptionClear) F(FatalError) \
    F(PushLocalFrame) F(PopLocalFrame) F(NewGlobalRef) F(DeleteGlobalRef) F(DeleteLocalRef)        \
    F(IsSameObject) F(NewLocalRef) F(EnsureLocalCapacity)                                          \
    F(AllocObject) WITH_VARIANTS(NewObject) F(GetObjectClass) F(IsInstanceOf)                      \
    F(GetMethodID) JNI_VALUE_TYPES(CALL) CALL(Void)                                                \
    JNI_VALUE_TYPES(CALL_NONVIRTUAL) CALL_NONVIRTUAL(Void)                                         \
    F(GetFieldID) JNI_VALUE_TYPES(GET_FIELD) JNI_VALUE_TYPES(SET_FIELD)                            \
    F(GetStaticMethodID) JNI_VALUE_TYPES(CALL_STATIC) CALL_STATIC(Void)                            \
    F(GetStaticFieldID) JNI_VALUE_TYPES(GET_STATIC) JNI_VALUE_TYPES(SET_STATIC)                    \
    F(NewString) F(GetStringLength) F(GetStringChars) F(ReleaseStringChars)                        \
    F(NewStringUTF) F(GetStringUTFLength) F(GetStringUTFChars) F(ReleaseStringUTFChars)            \
    F(GetArrayLength) F(NewObjectArray) F(GetObjectArrayElement) F(SetObjectArrayElement)          \
    JNI_PRIMITIVE_TYPES(NEW_ARRAY)                                                                 \
    JNI_PRIMITIVE_TYPES(GET_ELEMENTS) JNI_PRIMITIVE_TYPES(RELEASE_ELEMENTS)                        \
    JNI_PRIMITIVE_TYPES(GET_REGION) JNI_PRIMITIVE_TYPES(SET_REGION)                                \
    F(RegisterNatives) F(UnregisterNatives) F(MonitorEnter) F(MonitorExit) F(GetJavaVM)            \
    F(GetStringRegion) F(GetStringUTFRegion)                                                       \
    F(GetPrimitiveArrayCritical) F(ReleasePrimitiveArrayCritical)                                  \
    F(GetStringCritical) F(ReleaseStringCritical)                                                  \
    F(NewWeakGlobalRef) F(DeleteWeakGlobalRef) F(ExceptionCheck)                                   \
    F(NewDirectByteBuffer) F(GetDirectBufferAddress) F(GetDirectBufferCapacity)                    \
    F(GetObjectRefType) F(GetModule) F(IsVirtualThread) F(GetStringUTFLengthAsLong)
/* clang-format on */

/* Only their addresses are taken here, so their types do not matter. */
#define F(name) void jni_##name(void);
FUNCTIONS
#undef F

#define F(name) jni_##name,
static void (*const functions[])(void) = {NULL, NULL, NULL, NULL, FUNCTIONS};
_Static_assert(COUNT_OF(functions) == 236, "JNI 24 has 232 functions after 4 reserved entries");

const void *const jni_function_table = functions;
