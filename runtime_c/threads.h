/* Threads, safepoints and monitors.
 *
 * A thread in the Java state may touch the heap and must poll now and then. One outside it may
 * block for as long as it likes; the collector does not wait for it. What its C frames pointed to
 * when it left stays pinned, so it may go on reading and writing the primitive contents of those
 * objects.
 */
#pragma once
#include "objects.h"

/* java.lang.Thread's threadStatus values. */
typedef enum {
    STATUS_TERMINATED = 0x2,
    STATUS_RUNNABLE = 0x5,
    STATUS_SLEEPING = 0xe1,
    STATUS_WAITING = 0x191,
    STATUS_TIMED_WAITING = 0x1a1,
    STATUS_PARKED = 0x291,
    STATUS_TIMED_PARKED = 0x2a1,
    STATUS_BLOCKED = 0x401,
} ThreadStatus;

typedef struct Thread {
    ThreadState state;
    const void *jni_functions; /* a JNIEnv * points here */
    uint32_t in_java;          /* written by the owner; seq_cst when it becomes true */
    uint32_t wakeups;          /* a futex, raised by whoever changes what the thread waits for */
    uint32_t permit;           /* of LockSupport.park; exchanged atomically */
    Ref object;                /* the platform thread */
    Ref scoped_value_cache;
    Ref blocker; /* the object whose monitor it is entering or waiting on */
    /* JNI local references, a stack that the collector pins. Entries may be 0. */
    Ref *handles, *handle_top, *handle_end;
    Vector pinned;     /* more objects that it pins; only the owner changes it, in the Java state */
    Vector trap_words; /* from `save_trap` to `run_trap`, with no safepoint between */
    uint64_t *locks; /* the monitors it holds: a Ref each, with LOCK_REENTERED if held below too */
    uintptr_t stack_top, stack_end, usable_stack_limit;
    uint32_t hash_seed;
    uintptr_t buffer_end; /* of its allocation buffer, which is zeroed up to `allocation_end` */
    uint32_t buffer_size; /* of its next allocation buffer */
    uint64_t allocated_bytes, blocked_count, waited_count;
    bool is_daemon, is_out_of_memory, is_in_python, is_collecting;
    bool may_overdraw; /* the heap, for objects that the program thinks it has already */
    pthread_t pthread;
    void *python_state; /* set before its first request to Python */
    struct Thread *next,
        **link; /* `link` points to it in the list; both are under the threads lock */
} Thread;

#define LOCK_REENTERED (1ull << LOCK_REENTERED_BIT)

extern __thread Thread *self __attribute__((tls_model("initial-exec")));

/* Where a thread left our code: all that is needed to walk and scan its stack from there. */
typedef struct {
    Frame frame;
    void *frame_pointer, *stack_pointer;
    uintptr_t registers[5];
    struct PythonRun *python; /* of a FRAME_PYTHON */
} Exit;

#include "x86_64.h"

static inline void push_frame(Frame *frame, FrameKind kind, const Method *method, uint32_t bci) {
    *frame = (Frame){self->state.frames, ADDRESS(method), kind, 0, 0, bci};
    self->state.frames = frame;
}
static inline void pop_frame(const Frame *frame) { self->state.frames = frame->caller; }

/* For code that foreign code calls, such as a JNI function. The top frame must be an Exit. */
void enter_java(void);
static inline void leave_java(void) { STORE_RELEASE(self->in_java, false); }

/* Runs a statement outside the Java state. It must not jump out. */
#define OUTSIDE_JAVA(...)                                                                          \
    do {                                                                                           \
        Exit exit_;                                                                                \
        push_frame(&exit_.frame, FRAME_EXIT, NULL, 0);                                             \
        CPU_SAVE_EXIT(exit_);                                                                      \
        leave_java();                                                                              \
        __VA_ARGS__;                                                                               \
        enter_java();                                                                              \
        pop_frame(&exit_.frame);                                                                   \
    } while (0)

void safepoint_poll(void);

/* False after throwing StackOverflowError. */
bool check_stack(void);

/* Between these no other thread is in the Java state, and the list of threads does not change. */
void stop_world(void);
void resume_world(void);
extern Thread *all_threads;
/* Held while the world is stopped, and to change that list. Taken outside the Java state. */
extern pthread_mutex_t threads_lock;

/* Makes the calling OS thread a VM thread in the Java state, without a java.lang.Thread yet. */
void attach_thread(void);
/* Gives it one, in `group` or else the main group. False after throwing. */
bool create_thread_object(const char *name, Ref group, bool is_daemon);
/* Reports an uncaught exception, runs Thread.exit, wakes joiners and undoes `attach_thread`. */
void detach_thread(void);

void start_thread(Ref object);
/* Starts a daemon Java thread of the system group that runs a C function in the Java state. */
void start_service_thread(const char *name, void (*run)(void));
bool try_run_on_new_stack(void (*run)(void), size_t stack_size);
void run_on_new_stack(void (*run)(void), size_t stack_size);
void wait_for_other_threads(void); /* until only daemons are left; the caller is detached */
void create_thread_groups(void);

Ref live_thread_objects(void); /* a Thread[] */
Thread *thread_of(Ref object); /* null if not alive; valid only while the world is stopped */
void set_status_of(Ref object, ThreadStatus status);
void set_thread_status(ThreadStatus status);

/* Blocks until `wakeups` is no longer `seen`, or until a monotonic deadline, or spuriously. */
#define NO_DEADLINE INT64_MAX
void await_wakeup(uint32_t seen, int64_t deadline);
void wake(Thread *thread);
void wake_thread_object(Ref object, bool give_permit);
int64_t deadline_after(int64_t nanos);
bool is_interrupted(bool clear);

bool holds_monitor(const Thread *thread, Ref object);
void monitor_wait(Ref object, int64_t millis);
void monitor_notify(Ref object, bool all);
void wake_entering(Ref object); /* after an unlock, if `blocked_thread_count` is not 0 */
void release_all_monitors(void);
void monitors_create(void);
