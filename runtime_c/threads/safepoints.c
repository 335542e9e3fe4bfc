/* Stopping the world. A request raises each stack limit, so the stack check is a poll too. */
#include <errno.h>

#include "calls.h"
#include "threads/futex.h"

enum { RESERVED_ACCESS_ROOM = 64 << 10 };

static uint32_t is_stopping; /* a futex; seq_cst against Thread.in_java */
static Thread *stopper;

void enter_java(void) {
    Thread *thread = self;
    for (;;) {
        __atomic_store_n(&thread->in_java, true, __ATOMIC_SEQ_CST);
        if (LIKELY(!__atomic_load_n(&is_stopping, __ATOMIC_SEQ_CST)) || stopper == thread) return;
        int saved_errno = errno;
        leave_java();
        futex_wait(&is_stopping, true, NO_DEADLINE);
        errno = saved_errno;
    }
}

void safepoint_poll(void) {
    if (UNLIKELY(__atomic_load_n(&is_stopping, __ATOMIC_RELAXED))) OUTSIDE_JAVA((void)0);
}

void stop_world(void) {
    OUTSIDE_JAVA(pthread_mutex_lock(&threads_lock));
    stopper = self;
    __atomic_store_n(&is_stopping, true, __ATOMIC_SEQ_CST);
    for (Thread *thread = all_threads; thread; thread = thread->next)
        if (thread != self) STORE_RELEASE(thread->state.stack_limit, UINTPTR_MAX);
    for (Thread *thread = all_threads; thread; thread = thread->next) {
        for (int spins = 0; thread != self && __atomic_load_n(&thread->in_java, __ATOMIC_SEQ_CST);
             spins++) {
            if (spins < 2000)
                cpu_pause();
            else if (spins < 2100)
                sched_yield();
            else
                usleep(50);
        }
    }
}

void resume_world(void) {
    for (Thread *thread = all_threads; thread; thread = thread->next)
        thread->state.stack_limit = thread->usable_stack_limit;
    stopper = NULL;
    __atomic_store_n(&is_stopping, false, __ATOMIC_SEQ_CST);
    futex_wake(&is_stopping);
    pthread_mutex_unlock(&threads_lock);
}

static bool find_reserved_access(Method *method, uint32_t bci, void *remaining) {
    (void)bci;
    if (method->info->flags & MEMBER_RESERVED_STACK) *(int *)remaining = -1;
    return *(int *)remaining > 0 && --*(int *)remaining > 0;
}

/* A lock's critical section may overrun the limit a little, lest it leave the lock broken. */
static bool may_use_reserve(uintptr_t here) {
    int remaining = 8;
    if (here < self->usable_stack_limit - RESERVED_ACCESS_ROOM) return false;
    walk_frames(self, find_reserved_access, &remaining);
    return remaining < 0;
}

bool check_stack(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (LIKELY(here >= self->state.stack_limit)) return true;
    safepoint_poll();
    if (here >= self->usable_stack_limit || may_use_reserve(here)) return true;
    throw_stack_overflow();
    return false;
}
