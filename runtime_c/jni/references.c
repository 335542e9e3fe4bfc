/* JNI's local and global references.
 *
 * Local references are a stack. Deleting the top one pops it; deleting another leaves a hole. Holes
 * are filled once they make up half of their frame, so that finding one takes constant time on
 * average and a frame never grows beyond twice what it holds.
 */
#include "jni.h"

/* As on HotSpot, whose answer to larger requests libraries have been tested against. */
enum { MAX_LOCAL_CAPACITY = 65536 };

enum { INVALID_REFERENCE, LOCAL_REFERENCE, GLOBAL_REFERENCE, WEAK_GLOBAL_REFERENCE };

__thread LocalFrame local_frame __attribute__((tls_model("initial-exec")));

static Ref *take_hole(uint32_t top) {
    uint32_t index = local_frame.cursor;
    while (index >= top || self->handles[index])
        index = index >= top ? local_frame.base : index + 1;
    local_frame.cursor = index;
    local_frame.holes--;
    return self->handles + index;
}

jobject new_local(Ref object) {
    if (!object) return NULL;
    uint32_t top = self->handle_top - self->handles;
    bool is_sparse = 2 * local_frame.holes > top - local_frame.base;
    if (UNLIKELY(!is_sparse && self->handle_top == self->handle_end))
        fatal("a native method holds too many JNI local references");
    Ref *handle = is_sparse ? take_hole(top) : self->handle_top++;
    *handle = object;
    return handle;
}

static void pop_local_frame(void) {
    LocalFrame *outer = local_frame.outer;
    bool was_pushed = local_frame.is_pushed;
    self->handle_top = self->handles + local_frame.base;
    local_frame = outer ? *outer : (LocalFrame){0};
    if (was_pushed) free(outer);
}

void close_local_frame(void) {
    while (UNLIKELY(local_frame.is_pushed)) pop_local_frame();
    pop_local_frame();
}

static bool is_local(jobject handle) {
    return handle >= self->handles && handle < self->handle_top;
}

int32_t JNI(EnsureLocalCapacity, int32_t capacity) {
    if (capacity < 0 || capacity > MAX_LOCAL_CAPACITY) return JNI_ERR;
    return capacity <= self->handle_end - self->handle_top ? JNI_OK : JNI_ENOMEM;
}

int32_t JNI(PushLocalFrame, int32_t capacity) {
    int32_t status = jni_EnsureLocalCapacity(env, capacity);
    if (status != JNI_OK) return status;
    open_local_frame(allocate_zeroed(sizeof(LocalFrame)), local_frame.method);
    local_frame.is_pushed = true;
    return JNI_OK;
}

jobject JNI(PopLocalFrame, jobject result) {
    IN_JAVA;
    Ref object = resolve(result);
    if (local_frame.is_pushed) pop_local_frame();
    return new_local(object);
}

jobject JNI(NewLocalRef, jobject handle) {
    IN_JAVA;
    return new_local(resolve(handle));
}

/* The collector only reads local references, and may see this one or not. */
void JNI(DeleteLocalRef, jobject handle) {
    if (!is_local(handle) || !*handle) return;
    *handle = 0;
    if (handle < self->handles + local_frame.base) return;
    if (handle + 1 == self->handle_top)
        self->handle_top = handle;
    else
        local_frame.holes++;
}

static jobject new_global(jobject handle, bool is_weak) {
    IN_JAVA;
    Ref object = resolve(handle);
    return object ? new_global_handle(object, is_weak) : NULL;
}

static void delete_global(jobject handle) {
    if (!handle || is_local(handle)) return;
    IN_JAVA;
    delete_global_handle(handle);
}

jobject JNI(NewGlobalRef, jobject handle) { return new_global(handle, false); }
jobject JNI(NewWeakGlobalRef, jobject handle) { return new_global(handle, true); }

/* Earlier calls left the object in dead frames, where later frames would keep it alive. */
void JNI(DeleteGlobalRef, jobject handle) {
    delete_global(handle);
    wipe_dead_stack();
}

void JNI(DeleteWeakGlobalRef, jobject handle) { delete_global(handle); }

jboolean JNI(IsSameObject, jobject a, jobject b) {
    IN_JAVA;
    return resolve(a) == resolve(b);
}

int32_t JNI(GetObjectRefType, jobject handle) {
    if (!handle) return INVALID_REFERENCE;
    if (is_local(handle)) return LOCAL_REFERENCE;
    IN_JAVA;
    switch (global_handle_kind(handle)) {
    case STRONG_GLOBAL: return GLOBAL_REFERENCE;
    case WEAK_GLOBAL: return WEAK_GLOBAL_REFERENCE;
    default: return INVALID_REFERENCE;
    }
}
