/* Monitors (JVMS 2.11.10).
 *
 * A monitor is one byte of its object's header, and an entry on its owner's lock stack. Entering is
 * a CAS and leaving a plain store. Threads that block or wait queue up in a table keyed by the
 * object's address, which cannot change while they pin it, so nothing is ever inflated.
 */
#include "calls.h"
#include "classes.h"

enum { BUCKET_COUNT = 256, SPINS = 1024, MISSED_WAKEUP_NANOS = 1000000 };

typedef enum { WAITING, ENTERING, WOKEN } WaiterState;

typedef struct Waiter {
    struct Waiter *next, *previous;
    Thread *thread;
    Ref object;
    uint32_t state; /* WaiterState; changed under the bucket's lock, with release */
} Waiter;

/* The lock is held without polling. */
typedef struct {
    pthread_mutex_t lock;
    Waiter queues[2]; /* circular, by WaiterState */
    uint32_t entering;
} Bucket;

static Bucket buckets[BUCKET_COUNT];

void monitors_create(void) {
    for (Bucket *bucket = buckets; bucket < buckets + BUCKET_COUNT; bucket++)
        for (Waiter *queue = bucket->queues; queue < bucket->queues + 2; queue++)
            queue->next = queue->previous = queue;
}

static Bucket *bucket_of(Ref object) { return &buckets[object * 0x9e3779b9 >> 24]; }
static uint8_t *lock_byte(Ref object) { return &AT(uint8_t, object, MARK_OFFSET); }
static bool try_lock(Ref object) { return COMPARE_AND_SET(*lock_byte(object), 0, 1); }

static void count_entering(Bucket *bucket, int change) {
    bucket->entering += change;
    __atomic_add_fetch(&journal->blocked_thread_count, change, __ATOMIC_SEQ_CST);
}

/* Moves a waiter to the end of another queue, or out of both. The bucket is locked. */
static void move_waiter(Bucket *bucket, Waiter *waiter, WaiterState state) {
    if (waiter->state != WOKEN) {
        waiter->previous->next = waiter->next;
        waiter->next->previous = waiter->previous;
    }
    if (state != WOKEN) {
        Waiter *queue = &bucket->queues[state];
        waiter->next = queue;
        waiter->previous = queue->previous;
        waiter->previous->next = queue->previous = waiter;
    }
    if ((state == ENTERING) != (waiter->state == ENTERING))
        count_entering(bucket, state == ENTERING ? 1 : -1);
    STORE_RELEASE(waiter->state, state);
}

/* Returns the state it had. */
static WaiterState move_own_waiter(Waiter *waiter, WaiterState state) {
    Bucket *bucket = bucket_of(waiter->object);
    pthread_mutex_lock(&bucket->lock);
    WaiterState before = waiter->state;
    move_waiter(bucket, waiter, state);
    pthread_mutex_unlock(&bucket->lock);
    return before;
}

static Waiter *first_waiter(Bucket *bucket, WaiterState state, Ref object) {
    Waiter *queue = &bucket->queues[state], *waiter = queue->next;
    while (waiter != queue && waiter->object != object) waiter = waiter->next;
    return waiter == queue ? NULL : waiter;
}

void wake_entering(Ref object) {
    Bucket *bucket = bucket_of(object);
    if (!LOAD_ACQUIRE(bucket->entering)) return;
    pthread_mutex_lock(&bucket->lock);
    Waiter *waiter = first_waiter(bucket, ENTERING, object);
    Thread *thread = waiter ? waiter->thread : NULL;
    if (waiter) move_waiter(bucket, waiter, WOKEN);
    pthread_mutex_unlock(&bucket->lock);
    if (thread) wake(thread);
}

static void unlock(Ref object) {
    STORE_RELEASE(*lock_byte(object), 0);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (UNLIKELY(LOAD_ACQUIRE(journal->blocked_thread_count))) wake_entering(object);
}

/* Looking ever more seldom leaves the cache line with the owner, who then gets on faster. */
static bool spin_to_lock(Ref object) {
    for (int pauses = 2; pauses < SPINS; pauses *= 2) {
        if (!LOAD_ACQUIRE(*lock_byte(object)) && try_lock(object)) return true;
        for (int i = 0; i < pauses; i++) cpu_pause();
    }
    return false;
}

/* `unlock` has no fence, so one that races with our joining the queue can miss us. The first sleep
 * is short for that reason; any later unlock sees us. */
static void lock_contended(Ref object) {
    if (spin_to_lock(object)) return;
    Waiter waiter = {.thread = self, .object = object, .state = WOKEN};
    self->blocker = object;
    self->blocked_count++;
    set_thread_status(STATUS_BLOCKED);
    int64_t deadline = NO_DEADLINE;
    for (;;) {
        uint32_t seen = LOAD_ACQUIRE(self->wakeups);
        if (LOAD_ACQUIRE(waiter.state) == WOKEN) {
            move_own_waiter(&waiter, ENTERING);
            deadline = deadline_after(MISSED_WAKEUP_NANOS);
        }
        if (try_lock(object)) break;
        await_wakeup(seen, deadline);
        if (deadline <= monotonic_nanos()) deadline = NO_DEADLINE;
        if (spin_to_lock(object)) break;
    }
    move_own_waiter(&waiter, WOKEN);
    self->blocker = 0;
    set_thread_status(STATUS_RUNNABLE);
}

static uint64_t *find_lock(const Thread *thread, Ref object) {
    for (uint64_t *entry = thread->state.lock_top; entry-- > thread->locks;)
        if ((Ref)*entry == object) return entry;
    return NULL;
}

bool holds_monitor(const Thread *thread, Ref object) {
    return *lock_byte(object) && thread->blocker != object && find_lock(thread, object);
}

uint32_t monitor_enter(Ref object) {
    ThreadState *state = &self->state;
    if (UNLIKELY(state->lock_top >= state->lock_end))
        fatal("a thread holds more than %td monitors", state->lock_end - self->locks);
    uint64_t entry = object;
    if (*lock_byte(object) && find_lock(self, object))
        entry |= LOCK_REENTERED;
    else if (!try_lock(object))
        lock_contended(object);
    *state->lock_top++ = entry;
    return true;
}

static uint64_t *require_ownership(Ref object) {
    uint64_t *entry = find_lock(self, object);
    if (!entry) throw_new("java/lang/IllegalMonitorStateException", "current thread is not owner");
    return entry;
}

uint32_t monitor_exit(Ref object) {
    uint64_t *entry = require_ownership(object);
    if (!entry) return false;
    bool is_last = !(*entry & LOCK_REENTERED);
    for (uint64_t *top = --self->state.lock_top; entry < top; entry++) entry[0] = entry[1];
    if (is_last) unlock(object);
    return true;
}

void release_all_monitors(void) {
    while (self->state.lock_top > self->locks) monitor_exit((Ref)self->state.lock_top[-1]);
}

static bool throw_if_interrupted(void) {
    if (!is_interrupted(true)) return false;
    throw_with_cause("java/lang/InterruptedException", NULL, 0);
    return true;
}

/* The entries stay on the lock stack meanwhile; `blocker` says that they do not count. */
void monitor_wait(Ref object, int64_t millis) {
    if (!require_ownership(object) || throw_if_interrupted()) return;
    bool is_timed = millis > 0 && millis < INT64_MAX / 1000000;
    int64_t deadline = is_timed ? deadline_after(millis * 1000000) : NO_DEADLINE;
    Waiter waiter = {.thread = self, .object = object, .state = WOKEN};
    move_own_waiter(&waiter, WAITING);
    self->blocker = object;
    self->waited_count++;
    set_thread_status(millis ? STATUS_TIMED_WAITING : STATUS_WAITING);
    unlock(object);
    for (;;) {
        uint32_t seen = LOAD_ACQUIRE(self->wakeups);
        if (LOAD_ACQUIRE(waiter.state) != WAITING || is_interrupted(false) ||
            monotonic_nanos() >= deadline)
            break;
        await_wakeup(seen, deadline);
    }
    bool was_notified = move_own_waiter(&waiter, WOKEN) != WAITING;
    lock_contended(object);
    self->blocker = 0;
    set_thread_status(STATUS_RUNNABLE);
    if (!was_notified) throw_if_interrupted();
}

/* A notified thread sleeps on until the monitor is free. */
void monitor_notify(Ref object, bool all) {
    if (!require_ownership(object)) return;
    Bucket *bucket = bucket_of(object);
    pthread_mutex_lock(&bucket->lock);
    for (Waiter *waiter; (waiter = first_waiter(bucket, WAITING, object));) {
        set_status_of(waiter->thread->object, STATUS_BLOCKED);
        move_waiter(bucket, waiter, ENTERING);
        if (!all) break;
    }
    pthread_mutex_unlock(&bucket->lock);
}
