/* JNI's invocation interface: how native code finds the VM and attaches its own threads to it. */
#include "jni.h"

enum { VERSION_1_1 = 0x10001 };

bool is_supported_jni_version(int32_t version) {
    static const int32_t versions[] = {VERSION_1_1, 0x10002,  0x10004,           0x10006,
                                       0x10008,     0x90000,  0xa0000,           0x130000,
                                       0x140000,    0x150000, JNI_NEWEST_VERSION};
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (versions[i] == version) return true;
    return false;
}

typedef struct {
    int32_t version;
    const char *name;
    jobject group;
} AttachArguments;

static int32_t attach(JNIEnv **env, const AttachArguments *arguments, bool is_daemon) {
    if (!self) {
        static const AttachArguments defaults;
        if (!arguments || !is_supported_jni_version(arguments->version)) arguments = &defaults;
        attach_thread();
        if (!create_thread_object(arguments->name, resolve(arguments->group), is_daemon)) {
            take_exception();
            detach_thread();
            return JNI_ERR;
        }
        leave_java();
    }
    *env = &self->jni_functions;
    return JNI_OK;
}

static int32_t attach_ordinary(JavaVM *vm UNUSED, JNIEnv **env, const AttachArguments *arguments) {
    return attach(env, arguments, false);
}

static int32_t attach_daemon(JavaVM *vm UNUSED, JNIEnv **env, const AttachArguments *arguments) {
    return attach(env, arguments, true);
}

static int32_t detach(JavaVM *vm UNUSED) {
    if (!self) return JNI_OK;
    if (self->state.frames) return JNI_ERR; /* Java code is waiting for this call to return */
    enter_java();
    close_local_frame();
    detach_thread();
    return JNI_OK;
}

static int32_t get_env(JavaVM *vm UNUSED, JNIEnv **env, int32_t version) {
    *env = NULL;
    if (!self) return JNI_EDETACHED;
    if (!is_supported_jni_version(version)) return JNI_EVERSION;
    *env = &self->jni_functions;
    return JNI_OK;
}

/* Only the launcher creates the VM, and only it may end it. */
static int32_t refuse_to_destroy(JavaVM *vm UNUSED) { return JNI_ERR; }

static const void *const functions[] = {
    NULL, NULL, NULL, refuse_to_destroy, attach_ordinary, detach, get_env, attach_daemon};
static JavaVM java_vm = functions;

int32_t JNI(GetVersion) { return JNI_NEWEST_VERSION; }

int32_t JNI(GetJavaVM, JavaVM **vm) {
    *vm = &java_vm;
    return JNI_OK;
}

EXPORTED int32_t JNI_GetCreatedJavaVMs(JavaVM **vms, int32_t capacity, int32_t *count) {
    if (capacity > 0) vms[0] = &java_vm;
    if (count) *count = 1;
    return JNI_OK;
}

EXPORTED int32_t JNI_CreateJavaVM(void) { return JNI_EEXIST; }

/* The arguments start with the version that the caller wants; there are no defaults to fill in. */
EXPORTED int32_t JNI_GetDefaultJavaVMInitArgs(const int32_t *version) {
    return *version != VERSION_1_1 && is_supported_jni_version(*version) ? JNI_OK : JNI_ERR;
}
