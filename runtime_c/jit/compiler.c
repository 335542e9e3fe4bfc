/* The VM's end of the compile worker: a process that reads requests from the journal and sends back
 * code. If it dies, the methods it owed stay in their tier and the program goes on. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit.h"

enum { MAX_WORKER_STARTS = 4, SHORT_RUN_NANOS = 300000000 };

/* Held without polling. It guards these and the changes of a request's state. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;
static Code **last_request = &journal->requests;
static int worker_socket = -1;
static int work_lock = -1;
static bool has_started, has_given_up;
static pthread_mutex_t spawn_lock = PTHREAD_MUTEX_INITIALIZER; /* held for good from the exit on */

static void ring(void) { send(worker_socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

static int open_work_lock(void) {
    if (!journal->cache_folder) return -1;
    SCOPED_TEXT path = format_text("%s/work.lock", options.cache_folder);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int moved = fcntl(file, F_DUPFD_CLOEXEC, 10);
    close(file);
    return moved;
}

/* The worker gets none of the program's files and no signals from its terminal. */
static pid_t spawn_worker(void) {
    int ends[2];
    share_program_image();
    if (work_lock < 0) work_lock = open_work_lock();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return 0;
    int socket = fcntl(ends[1], F_DUPFD_CLOEXEC, 10),
        arena = fcntl(arena_file, F_DUPFD_CLOEXEC, 10);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, WORKER_SOCKET);
    posix_spawn_file_actions_adddup2(&actions, arena, WORKER_ARENA);
    if (work_lock >= 0)
        posix_spawn_file_actions_adddup2(&actions, work_lock, WORKER_LOCK);
    else
        posix_spawn_file_actions_addopen(&actions, WORKER_LOCK, "/dev/null", O_RDWR, 0);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (file != STDERR_FILENO || !options.log_compilation)
            posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_RDWR, 0);
#if __GLIBC_PREREQ(2, 34) /* before that, the worker closes them once it has started */
    posix_spawn_file_actions_addclosefrom_np(&actions, WORKER_LOCK + 1);
#endif
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t worker;
    if (posix_spawn(&worker, options.worker[0], &actions, &attributes, (char **)options.worker,
                    environ))
        worker = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    close(socket);
    close(arena);
    worker_socket = ends[0];
    return worker;
}

static bool receive(void *buffer, size_t size) {
    for (ssize_t got; size; size -= got, buffer = (char *)buffer + got) {
        got = read(worker_socket, buffer, size);
        if (got < 0 && errno == EINTR)
            got = 0;
        else if (got <= 0)
            return false;
    }
    return true;
}

static void settle(Code *code, CodeState state) {
    pthread_mutex_lock(&lock);
    STORE_RELEASE(code->state, state);
    pthread_cond_broadcast(&answered);
    pthread_mutex_unlock(&lock);
}

/* Installing reads the heap, so it happens in the Java state. */
static bool serve_message(void) {
    WorkerMessage message;
    if (!receive(&message, sizeof message)) return false;
    CodeTable *table = message.size ? allocate_zeroed(message.size) : NULL;
    if (!receive(table, message.size)) return false;
    Code *code = RECORD(Code, message.request);
    enter_java();
    if (code) event_code_compiled(code, table);
    if (!code) {
        copy_constants(false);
        ring();
    } else if (code->state != CODE_COMPILING) {
        if (table && !supersede_code(code, table)) free(table);
    } else {
        bool is_installed = table && install_code(code, table);
        /* Code whose facts changed under the compiler may be asked for again. */
        settle(code, is_installed                                 ? CODE_INSTALLED
                     : table && code->method->recompilations < 16 ? CODE_RETIRED
                                                                  : CODE_FAILED);
        if (table && !is_installed) event_code_unfit(code);
        if (!is_installed) free(table);
    }
    leave_java();
    return true;
}

static void fail_requests(void) {
    pthread_mutex_lock(&lock);
    for (Code *code = journal->requests; code; code = code->next_request)
        if (code->state < CODE_INSTALLED && code->tier) code->state = CODE_FAILED;
    pthread_cond_broadcast(&answered);
    pthread_mutex_unlock(&lock);
}

static void run_compiler_thread(void) {
    attach_thread();
    leave_java();
    /* A run from the cache that only wants better code would end before any could arrive. */
    while (!statistics.requested[TIER_BASELINE] && !journal->is_awaited && statistics.cached_code &&
           monotonic_nanos() - statistics.start_nanos < SHORT_RUN_NANOS)
        usleep(SHORT_RUN_NANOS / 20000);
    for (int starts = 0; starts < MAX_WORKER_STARTS; starts++) {
        pthread_mutex_lock(&spawn_lock);
        pid_t worker = spawn_worker();
        pthread_mutex_unlock(&spawn_lock);
        while (worker && serve_message()) {
        }
        int socket = __atomic_exchange_n(&worker_socket, -1, __ATOMIC_SEQ_CST);
        close(socket);
        if (worker) waitpid(worker, NULL, 0);
        /* Whatever killed it may kill the next, so what it was working on is not tried again. */
        for (Code *code = journal->requests; code; code = code->next_request)
            if (code->state == CODE_COMPILING) settle(code, CODE_FAILED);
    }
    has_given_up = true;
    fail_requests();
}

void submit_request(Code *code) {
    event_code_requested(code);
    pthread_mutex_lock(&lock);
    if (has_given_up) code->state = CODE_FAILED;
    STORE_RELEASE(*last_request, code);
    last_request = &code->next_request;
    bool is_wanted_now = code->tier != TIER_INTERPRETER, is_first = is_wanted_now && !has_started;
    has_started |= is_wanted_now;
    pthread_mutex_unlock(&lock);
    if (is_first) run_on_new_stack(run_compiler_thread, 0);
    if (is_wanted_now) ring();
}

void hand_over_to_worker(void) {
    if (!journal->cache_folder) return;
    if (!ask_for_program_image() && !journal->requests && !journal->answers) return;
    if (statistics.requested[TIER_OPTIMIZED] && self && self->in_java) copy_constants(true);
    pthread_mutex_lock(&spawn_lock);
    if (work_lock < 0) work_lock = open_work_lock();
    if (flock(work_lock, LOCK_SH) == 0 && worker_socket < 0) spawn_worker();
}

static void wait_until_answered(const Code *code) {
    pthread_mutex_lock(&lock);
    while (code->state == CODE_REQUESTED || code->state == CODE_COMPILING)
        pthread_cond_wait(&answered, &lock);
    pthread_mutex_unlock(&lock);
}

void await_code(Code *code) { OUTSIDE_JAVA(wait_until_answered(code)); }
