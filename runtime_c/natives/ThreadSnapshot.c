/* jdk.internal.vm.ThreadSnapshot, one thread's part of a thread dump. Owned monitors are left out:
 * the dump lists them by frame, and the VM does not record which frame took a monitor. */
#include "conversions.h"

#define NATIVE_CLASS "jdk/internal/vm/ThreadSnapshot"
#define THREAD "java/lang/Thread"

/* The ordinals of ThreadSnapshot.BlockerLockType. */
enum { PARK_BLOCKER, WAITING_TO_LOCK, WAITING_ON };

static void record_state(Ref snapshot, Ref object) {
    stop_world();
    const Thread *thread = thread_of(object);
    Ref monitor = thread ? thread->blocker : 0;
    Ref holder = FIELD(Ref, object, THREAD, "holder");
    int32_t status = FIELD(int32_t, holder, THREAD "$FieldHolder", "threadStatus");
    Ref blocker = monitor ? monitor : FIELD(Ref, object, THREAD, "parkBlocker");
    resume_world();

    FIELD(int32_t, snapshot, NATIVE_CLASS, "threadStatus") = status;
    FIELD(int32_t, snapshot, NATIVE_CLASS, "blockerTypeOrdinal") = !monitor ? PARK_BLOCKER
                                                                   : status == STATUS_BLOCKED
                                                                       ? WAITING_TO_LOCK
                                                                       : WAITING_ON;
    SET_REF_FIELD(snapshot, NATIVE_CLASS, "blockerObject", blocker);
}

/* Null if the thread is not alive. */
NATIVE(create) {
    Ref thread = arguments[0].ref;
    Ref trace = thread_stack_trace(thread, INT32_MAX);
    Ref snapshot = trace ? new_blank_object(BOOT_CLASS(NATIVE_CLASS)) : 0;
    if (!snapshot) return NO_VALUE;
    SET_REF_FIELD(snapshot, NATIVE_CLASS, "name", FIELD(Ref, thread, THREAD, "name"));
    SET_REF_FIELD(snapshot, NATIVE_CLASS, "stackTrace", trace);
    record_state(snapshot, thread);
    return ref_value(snapshot);
}
