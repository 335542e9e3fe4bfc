/* Samples each thread wherever it is, by a timer on its own CPU time.
 *
 * The kernel looks at such timers on its tick, and signals the thread on its way back to user code.
 * So a thread that waits gets no signal, and no system call is cut short.
 */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events.h"
#include "jit/jit.h"

/* Java cannot name a real-time signal, and SIGPROF is left to the program's libraries. */
#define SAMPLE_SIGNAL (SIGRTMIN + 9)

/* Far less than a tick, so that each tick takes one sample, of a short-lived thread too. */
enum { INTERVAL_NANOS = 50000 };

uint64_t sample_counts[ACTIVITY_COUNT];

static __thread int timer = -1;
static __thread sigjmp_buf *volatile recovery;

void abandon_sample(void) {
    if (recovery) siglongjmp(*recovery, 1);
}

static Activity activity_at(const char *place) {
    const Code *code = is_compiled_code(place) ? code_at(place + 1) : NULL;
    if (code) return code->tier;
    if (self->is_collecting) return IN_COLLECTOR;
    if (self->is_in_python) return is_interpreting() ? IN_INTERPRETER : IN_FRONT_END;
    return is_compiled_code(place) || is_runtime_code(place) || self->in_java ? IN_RUNTIME
                                                                              : IN_LIBRARY;
}

/* A frame that is half made may hold anything where its method will be. */
static bool is_method(const Method *method) {
    if (ADDRESS(method) - ARENA_START >= ARENA_END - ARENA_START) return false;
    const Class *holder = method->holder;
    return (size_t)(method - holder->methods) < holder->table->methods.count;
}

static bool add_frame(SampledFrame frame, void *context) {
    Sample *sample = context;
    if (is_method(RECORD(Method, frame.method))) sample->frames[sample->frame_count++] = frame;
    return sample->frame_count < MAX_SAMPLED_FRAMES;
}

/* The walk checks what it can. Should it fault all the same, the frames found so far stand. */
static Activity observe(const void *context, Sample *sample) {
    volatile Activity activity = IN_RUNTIME;
    sigjmp_buf landing;
    if (!sigsetjmp(landing, false)) {
        recovery = &landing;
        activity = activity_at(cpu_interrupted_at(context));
        if (sample) walk_interrupted_frames(context, add_frame, sample);
    }
    recovery = NULL;
    return activity;
}

static void take_sample(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    if (timer < 0) return;
    int saved_errno = errno;
    Sample *sample = options.profile ? claim_sample() : NULL;
    Activity activity = observe(context, sample);
    __atomic_add_fetch(&sample_counts[activity], 1, __ATOMIC_RELAXED);
    if (sample) {
        sample->activity = activity;
        sample->place = cpu_interrupted_at(context);
        submit_sample(sample);
    }
    errno = saved_errno;
}

void start_sampler(void) {
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SAMPLE_SIGNAL, &action, NULL);
}

/* By system call, because an older glibc has these functions in a library of their own. */
void start_sampling_thread(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = syscall(SYS_gettid);
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer)) return;
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    struct itimerspec times = {.it_interval = {0, INTERVAL_NANOS}, .it_value = {0, INTERVAL_NANOS}};
    syscall(SYS_timer_settime, timer, 0, &times, NULL);
}

void stop_sampling_thread(void) {
    int stopped = timer;
    timer = -1;
    if (stopped >= 0) syscall(SYS_timer_delete, stopped);
}
