/* Signals. A handler only counts its signal and wakes the dispatcher thread, which runs Java's
 * handlers and prints thread dumps. A fault is always a bug, since Java code checks explicitly. */
#include "signals.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "calls.h"
#include "classes.h"
#include "jit/jit.h"
#include "management/snapshot.h"

enum { REPORTED_FRAMES = 64, REPORT_SECONDS = 5 };

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};

static sem_t arrivals;
static uint32_t pending[NSIG]; /* atomic; only the dispatcher lowers them */

/* Returns the handler that it replaces, or SIG_ERR. */
static void *install(int number, void *handler, int flags) {
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_RESTART | flags};
    struct sigaction before;
    return sigaction(number, &action, &before) ? (void *)SIG_ERR : (void *)before.sa_sigaction;
}

static bool is_ignored(int number) {
    struct sigaction action;
    return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* --- Faults --- */

/* Line numbers would need Python, so it prints the bci. */
static bool report_frame(SampledFrame frame, void *remaining) {
    const Method *method = RECORD(Method, frame.method);
    dprintf(STDERR_FILENO, "\tat %s.%s%s, bci %u\n", method->holder->name, NAME_OF(method),
            DESCRIPTOR_OF(method), frame.bci);
    return --*(int *)remaining > 0;
}

static void report_fault(int number, siginfo_t *info, void *context) {
    abandon_sample();
    if (number == SIGBUS && cache_absorb_fault(info->si_addr)) return;
    /* The report may itself fault, or wait for a lock that this thread holds. */
    static __thread bool is_reporting __attribute__((tls_model("initial-exec")));
    install(SIGABRT, SIG_DFL, 0);
    if (is_reporting) abort();
    is_reporting = true;
    install(SIGALRM, abort, 0);
    alarm(REPORT_SECONDS);

    char *pc = cpu_interrupted_at(context);
    dprintf(STDERR_FILENO, "jvmjit: fatal error: %s", strsignal(number));
    if (number != SIGABRT) dprintf(STDERR_FILENO, " at address %p", info->si_addr);
    dprintf(STDERR_FILENO, ", pc %p", pc);
    Dl_info library;
    if (dladdr(pc, &library))
        dprintf(STDERR_FILENO, " (%s+%#tx)", library.dli_fname, pc - (char *)library.dli_fbase);
    dprintf(STDERR_FILENO, "\n");
    if (number == SIGBUS && info->si_code == BUS_ADRERR)
        dprintf(STDERR_FILENO, "A mapped file was truncated, or its disk is full.\n");
    if (self) walk_interrupted_frames(context, report_frame, &(int){REPORTED_FRAMES});
    abort();
}

/* --- Signals for Java --- */

static void note_arrival(int number) {
    __atomic_add_fetch(&pending[number], 1, __ATOMIC_SEQ_CST);
    sem_post(&arrivals);
}

static bool is_reserved(int number) {
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
        if (fault_signals[i] == number) return true;
    return number == SIGQUIT;
}

int64_t set_signal_handler(int number, int64_t handler) {
    if (is_reserved(number)) return HANDLER_REFUSED;
    if (number == SIGHUP || number == SIGINT || number == SIGTERM) {
        if (options.reduce_signals) return HANDLER_REFUSED;
        if (is_ignored(number)) return HANDLER_IGNORE; /* as under nohup */
    }
    /* SIG_ERR, SIG_DFL and SIG_IGN have the values that Java uses for them. */
    void *before =
        install(number, handler == HANDLER_JAVA ? (void *)note_arrival : (void *)handler, 0);
    return before == note_arrival ? HANDLER_JAVA : (intptr_t)before;
}

static void dispatch(int number) {
    if (number == SIGQUIT)
        print_thread_dump();
    else
        call_static(BOOT_METHOD("jdk/internal/misc/Signal", "dispatch", "(I)V"),
                    ARGUMENTS(int_value(number)));
    Ref exception = take_exception();
    if (!exception) return;
    SCOPED_TEXT type = external_name(class_of(exception));
    fprintf(stderr, "jvmjit: warning: %s while handling signal %d\n", type, number);
}

static void run_dispatcher(void) {
    for (;;) {
        OUTSIDE_JAVA(sem_wait(&arrivals));
        for (int number = 1; number < NSIG; number++)
            for (uint32_t n = __atomic_exchange_n(&pending[number], 0, __ATOMIC_SEQ_CST); n; n--)
                dispatch(number);
    }
}

void start_signal_thread(void) {
    if (options.reduce_signals) return;
    install(SIGQUIT, note_arrival, 0);
    start_service_thread("Signal Dispatcher", run_dispatcher);
}

/* --- Taking over from CPython --- */

static void do_nothing(int number) { (void)number; }

void install_signal_handlers(void) {
    sem_init(&arrivals, 0, 0);
    if (!is_ignored(SIGINT)) install(SIGINT, SIG_DFL, 0);
    /* Child processes would inherit SIG_IGN, while a handler becomes the default action. */
    install(SIGPIPE, do_nothing, 0);
    install(SIGXFSZ, do_nothing, 0);
    install(SIGABRT, report_fault, 0);

    sigset_t wanted;
    sigemptyset(&wanted);
    for (size_t i = 0; i < COUNT_OF(fault_signals); i++) {
        install(fault_signals[i], report_fault, SA_ONSTACK | SA_NODEFER);
        sigaddset(&wanted, fault_signals[i]);
    }
    static const int requests[] = {SIGHUP, SIGINT, SIGTERM, SIGQUIT};
    for (size_t i = 0; !options.reduce_signals && i < COUNT_OF(requests); i++)
        sigaddset(&wanted, requests[i]);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL); /* the parent may have blocked them */
}
