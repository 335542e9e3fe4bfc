/* How a thread sleeps and is woken, and the status that Java sees meanwhile. */
#include "classes.h"
#include "threads/futex.h"

#define THREAD "java/lang/Thread"
#define HOLDER "java/lang/Thread$FieldHolder"

void await_wakeup(uint32_t seen, int64_t deadline) {
    OUTSIDE_JAVA(futex_wait(&self->wakeups, seen, deadline));
}

void wake(Thread *thread) {
    __atomic_add_fetch(&thread->wakeups, 1, __ATOMIC_SEQ_CST);
    futex_wake(&thread->wakeups);
}

Thread *thread_of(Ref object) { return LOAD_ACQUIRE(FIELD(Thread *, object, THREAD, "eetop")); }

void wake_thread_object(Ref object, bool give_permit) {
    Thread *thread = thread_of(object);
    if (!thread) return;
    if (give_permit) __atomic_store_n(&thread->permit, true, __ATOMIC_SEQ_CST);
    wake(thread);
}

int64_t deadline_after(int64_t nanos) {
    int64_t now = monotonic_nanos();
    return nanos > NO_DEADLINE - now ? NO_DEADLINE : now + nanos;
}

bool is_interrupted(bool clear) {
    uint8_t *flag = &FIELD(uint8_t, self->object, THREAD, "interrupted");
    return LOAD_ACQUIRE(*flag) && (!clear || __atomic_exchange_n(flag, 0, __ATOMIC_SEQ_CST));
}

void set_status_of(Ref object, ThreadStatus status) {
    Ref holder = object ? FIELD(Ref, object, THREAD, "holder") : 0;
    if (holder) STORE_RELEASE(FIELD(int32_t, holder, HOLDER, "threadStatus"), status);
}

void set_thread_status(ThreadStatus status) { set_status_of(self->object, status); }
