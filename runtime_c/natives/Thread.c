#include <sched.h>
#include <time.h>

#include "natives.h"

#define NATIVE_CLASS "java/lang/Thread"

NATIVE_IGNORED(registerNatives);
NATIVE_IGNORED(setPriority0); /* as on HotSpot, which would need privileges for it */
NATIVE_IGNORED(clearInterruptEvent);
NATIVE_IGNORED(ensureMaterializedForStackWalk);
/* The JDK asks for this only after a VM has dropped a thread's bindings, which this one never does.
 */
NATIVE_IGNORED(findScopedValueBindings);

NATIVE(currentThread) { return ref_value(self->state.current); }
NATIVE(currentCarrierThread) { return ref_value(self->object); }
NATIVE(scopedValueCache) { return ref_value(self->scoped_value_cache); }

NATIVE(setCurrentThread) {
    self->state.current = arguments[1].ref;
    return NO_VALUE;
}

NATIVE(setScopedValueCache) {
    self->scoped_value_cache = arguments[0].ref;
    return NO_VALUE;
}

NATIVE(getNextThreadIdOffset) {
    static int64_t next_id = 4; /* the main thread is 3 */
    return long_value((intptr_t)&next_id);
}

NATIVE(start0) {
    start_thread(arguments[0].ref);
    return NO_VALUE;
}

NATIVE(yield0) {
    OUTSIDE_JAVA(sched_yield());
    return NO_VALUE;
}

NATIVE(sleepNanos0) {
    int64_t deadline = deadline_after(arguments[0].j);
    set_thread_status(STATUS_SLEEPING);
    for (;;) {
        uint32_t seen = LOAD_ACQUIRE(self->wakeups);
        if (is_interrupted(false) || monotonic_nanos() >= deadline) break;
        await_wakeup(seen, deadline);
    }
    set_thread_status(STATUS_RUNNABLE);
    if (is_interrupted(true)) throw_new("java/lang/InterruptedException", "sleep interrupted");
    return NO_VALUE;
}

NATIVE(interrupt0) {
    wake_thread_object(arguments[0].ref, true);
    return NO_VALUE;
}

NATIVE(holdsLock) {
    return int_value(require_non_null(arguments[0].ref) && holds_monitor(self, arguments[0].ref));
}

NATIVE(setNativeName) {
    SCOPED_TEXT name = string_text(arguments[1].ref);
    name[strnlen(name, 15)] = 0;
    if (arguments[0].ref == self->object) pthread_setname_np(self->pthread, name);
    return NO_VALUE;
}

NATIVE(getThreads) { return ref_value(live_thread_objects()); }
NATIVE(getStackTrace0) { return ref_value(thread_stack_trace(arguments[0].ref, -1)); }

NATIVE(dumpThreads) {
    Ref threads = arguments[0].ref;
    Class *trace_type = array_class(BOOT_CLASS("java/lang/StackTraceElement"));
    Ref traces = trace_type ? new_array_of(trace_type, array_length(threads)) : 0;
    for (int32_t i = 0; !has_exception() && i < array_length(threads); i++)
        set_element(traces, i, thread_stack_trace(ELEMENTS(Ref, threads)[i], -1));
    return ref_value(traces);
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/misc/Unsafe"

NATIVE(unpark) {
    if (arguments[1].ref) wake_thread_object(arguments[1].ref, true);
    return NO_VALUE;
}

static int64_t park_deadline(bool is_absolute, int64_t time) {
    if (!is_absolute) return time ? deadline_after(time) : NO_DEADLINE;

    if (time >= INT64_MAX / 1000000) return NO_DEADLINE;
    return deadline_after(MAX(time, 0) * 1000000 - clock_nanos(CLOCK_REALTIME));
}

NATIVE(park) {
    int64_t deadline = park_deadline(arguments[1].i, arguments[2].j);
    uint32_t seen = LOAD_ACQUIRE(self->wakeups);
    if (__atomic_exchange_n(&self->permit, false, __ATOMIC_SEQ_CST) || is_interrupted(false) ||
        (deadline != NO_DEADLINE && deadline <= monotonic_nanos()))
        return NO_VALUE;
    self->waited_count++;
    set_thread_status(arguments[2].j ? STATUS_TIMED_PARKED : STATUS_PARKED);
    await_wakeup(seen, deadline);
    set_thread_status(STATUS_RUNNABLE);
    __atomic_store_n(&self->permit, false, __ATOMIC_SEQ_CST);
    return NO_VALUE;
}
