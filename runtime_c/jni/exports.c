/* The JVM_* and jio_* functions that the JDK's libraries call. They start outside the Java state.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <time.h>

#include "jni.h"
#include "natives/conversions.h"

/* --- Libraries --- */

void *open_jdk_library(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Map libraries;
    pthread_mutex_lock(&lock);
    void *library = map_get(&libraries, name, strlen(name));
    if (!library) {
        SCOPED_TEXT path = format_text("%s/lib/lib%s.so", options.java_home, name);
        library = dlopen(path, RTLD_LAZY);
        if (!library) fatal("cannot load the JDK's library %s: %s", path, dlerror());
        map_put(&libraries, format_text("%s", name), strlen(name), library);
    }
    pthread_mutex_unlock(&lock);
    return library;
}

/* Python loaded the VM privately. Under `java` its symbols are global, so libraries use functions
 * such as JNI_GetCreatedJavaVMs without linking to it. */
static void publish_own_symbols(void) {
    dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

EXPORTED void *JVM_LoadLibrary(const char *path, jboolean throws) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, publish_own_symbols);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library && throws) {
        SCOPED_TEXT message = format_text("%s: %s", path, dlerror());
        IN_JAVA;
        throw_new("java/lang/UnsatisfiedLinkError", "%s", message);
    }
    return library;
}

EXPORTED void JVM_UnloadLibrary(void *library) { dlclose(library); }
EXPORTED void *JVM_FindLibraryEntry(void *library, const char *name) {
    return dlsym(library, name);
}
EXPORTED void *JVM_LoadZipLibrary(void) { return open_jdk_library("zip"); }
EXPORTED jboolean JVM_IsStaticallyLinked(void) { return false; }
EXPORTED jboolean JVM_IsSupportedJNIVersion(int32_t version) {
    return is_supported_jni_version(version);
}

/* --- Locks for the libraries' own data --- */

EXPORTED pthread_mutex_t *JVM_RawMonitorCreate(void) {
    pthread_mutex_t *lock = allocate_zeroed(sizeof *lock);
    pthread_mutex_init(lock, NULL);
    return lock;
}

EXPORTED void JVM_RawMonitorDestroy(pthread_mutex_t *lock) {
    pthread_mutex_destroy(lock);
    free(lock);
}

EXPORTED int32_t JVM_RawMonitorEnter(pthread_mutex_t *lock) { return pthread_mutex_lock(lock); }
EXPORTED void JVM_RawMonitorExit(pthread_mutex_t *lock) { pthread_mutex_unlock(lock); }

/* --- The machine --- */

EXPORTED char *JVM_NativePath(char *path) { return path; }
EXPORTED int32_t JVM_ActiveProcessorCount(void) { return machine_processors(); }
EXPORTED jboolean JVM_IsUseContainerSupport(void) { return true; }
EXPORTED jboolean JVM_IsContainerized(void) { return machine_is_container(); }
EXPORTED int64_t JVM_NanoTime(void) { return monotonic_nanos(); }

EXPORTED int64_t JVM_CurrentTimeMillis(void) { return epoch_millis(); }

EXPORTED jobject JVM_GetTemporaryDirectory(void) {
    IN_JAVA;
    return new_local(new_string(P_tmpdir));
}

/* --- The VM --- */

EXPORTED jobject JVM_GetVmArguments(void) {
    IN_JAVA;
    return new_local(new_string_list(options.vm_arguments));
}

/* Whether it ended a recording for an ahead-of-time cache; none is ever in progress. */
EXPORTED jboolean JVM_AOTEndRecording(void) { return false; }

/* Milliseconds since the last full collection, counted from when a call first noticed it. The one
 * caller is RMI's daemon, which asks for a collection when there has been none for an hour. */
EXPORTED int64_t JVM_MaxObjectInspectionAge(void) {
    static uint64_t collections_seen;
    static int64_t noticed_at;
    int64_t now = monotonic_nanos() - statistics.start_nanos;
    if (collections_seen != statistics.collections[1]) noticed_at = now;
    collections_seen = statistics.collections[1];
    return (now - noticed_at) / 1000000;
}

/* --- Formatting --- */

/* Unlike vsnprintf, it returns -1 if the text does not fit. */
EXPORTED int jio_vsnprintf(char *out, size_t size, const char *format, va_list arguments) {
    if ((ssize_t)size <= 0) return -1;
    int length = vsnprintf(out, size, format, arguments);
    return (size_t)length < size ? length : -1;
}

EXPORTED int jio_vfprintf(FILE *file, const char *format, va_list arguments) {
    return vfprintf(file, format, arguments);
}

#define RETURN_FORMATTED(function, ...)                                                            \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int length = function(__VA_ARGS__, format, arguments);                                         \
    va_end(arguments);                                                                             \
    return length

EXPORTED int jio_snprintf(char *out, size_t size, const char *format, ...) {
    RETURN_FORMATTED(jio_vsnprintf, out, size);
}
EXPORTED int jio_fprintf(FILE *file, const char *format, ...) { RETURN_FORMATTED(vfprintf, file); }
EXPORTED int jio_printf(const char *format, ...) { RETURN_FORMATTED(vfprintf, stdout); }
