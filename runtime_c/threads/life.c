/* The life of a thread: starting, attaching and ending. */
#include <signal.h>
#include <sys/mman.h>

#include "calls.h"
#include "classes.h"
#include "events/events.h"
#include "heap.h"

#define THREAD "java/lang/Thread"
#define HOLDER "java/lang/Thread$FieldHolder"
#define GROUP "java/lang/ThreadGroup"
#define NO_THREAD                                                                                  \
    "unable to create native thread: possibly out of memory or process/resource limits reached"

enum {
    DEFAULT_STACK_SIZE = 1 << 20,
    STACK_SCALE = 4,           /* baseline frames are about this much larger than HotSpot's */
    STACK_RESERVE = 512 << 10, /* for C, libraries and Python below the last Java frame */
    FAULT_STACK_SIZE = 128 << 10,
    MAX_LOCKS = 1 << 22,
    SPARE_LOCKS = 1 << 13, /* optimised code enters a monitor that it holds without a check */
    MAX_LOCAL_HANDLES = 1 << 20,
};

__thread Thread *self;
static __thread bool is_own_thread; /* not one that a library has attached */
Thread *all_threads;

pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t thread_ended = PTHREAD_COND_INITIALIZER;
static Thread *spare_threads; /* never freed, so that a late wake-up does no harm */
static uint32_t thread_count, user_thread_count;

static Ref system_group, main_group;

static Thread *new_thread(void) {
    size_t size = (INSPECTED_LOCKS + MAX_LOCKS) * 8 + MAX_LOCAL_HANDLES * sizeof(Ref);
    uint64_t *locks = try_reserve_memory(0, size, PROT_READ | PROT_WRITE);
    if (!locks) return NULL;
    Thread *thread = allocate_zeroed(sizeof *thread);
    thread->locks = locks + INSPECTED_LOCKS;
    return thread;
}

/* Adds a thread that is outside the Java state and has no frames. So is the caller. Null if there
 * is no memory for it. */
static Thread *register_thread(bool is_daemon) {
    pthread_mutex_lock(&threads_lock);
    Thread *thread = spare_threads ? spare_threads : new_thread();
    if (!thread) {
        pthread_mutex_unlock(&threads_lock);
        return NULL;
    }
    spare_threads = thread->next;
    uint64_t *locks = thread->locks;
    Ref *handles = (Ref *)(locks + MAX_LOCKS);
    *thread = (Thread){
        .state = {.lock_top = locks,
                  .lock_end = locks + MAX_LOCKS - SPARE_LOCKS,
                  .python_depth = UINT32_MAX},
        .jni_functions = jni_function_table,
        .handles = handles,
        .handle_top = handles,
        .handle_end = handles + MAX_LOCAL_HANDLES,
        .locks = locks,
        .is_daemon = is_daemon,
        .next = all_threads,
        .link = &all_threads,
    };
    if (all_threads) all_threads->link = &thread->next;
    all_threads = thread;
    user_thread_count += !is_daemon;
    thread_count++;
    pthread_mutex_unlock(&threads_lock);
    return thread;
}

static void unregister_thread(Thread *thread) {
    pthread_mutex_lock(&threads_lock);
    *thread->link = thread->next;
    if (thread->next) thread->next->link = thread->link;
    free(thread->pinned.items);
    free(thread->trap_words.items);
    thread->next = spare_threads;
    spare_threads = thread;
    user_thread_count -= !thread->is_daemon;
    thread_count--;
    pthread_cond_broadcast(&thread_ended);
    pthread_mutex_unlock(&threads_lock);
}

static void become(Thread *thread) {
    pthread_attr_t attributes;
    void *end;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
    thread->pthread = pthread_self();
    thread->stack_end = (uintptr_t)end;
    thread->stack_top = (uintptr_t)end + size;
    thread->usable_stack_limit = thread->stack_end + MIN(STACK_RESERVE, size / 2);
    /* An overflow in native code is reported from the far end of the stack, which it has left. */
    if (is_own_thread) sigaltstack(&(stack_t){.ss_sp = end, .ss_size = FAULT_STACK_SIZE}, NULL);
    self = thread;
    cpu_set_thread_register(thread);
    enter_java();
    /* A request for a safepoint may come between, and must not be overwritten. */
    COMPARE_AND_SET(thread->state.stack_limit, 0, thread->usable_stack_limit);
    event_thread_attached();
}

void attach_thread(void) {
    Thread *thread = register_thread(true);
    if (!thread) fatal(NO_THREAD);
    become(thread);
}

static void adopt_object(Thread *thread, Ref object) {
    uint64_t number = __atomic_add_fetch(&statistics.threads_started, 1, __ATOMIC_RELAXED);
    statistics.peak_threads = MAX(statistics.peak_threads, thread_count);
    thread->hash_seed = number * 0x9e3779b9 | 1;
    thread->object = thread->state.current = object;
    STORE_RELEASE(FIELD(Thread *, object, THREAD, "eetop"), thread);
}

static void count_as_user_thread(void) {
    pthread_mutex_lock(&threads_lock);
    self->is_daemon = false;
    user_thread_count++;
    pthread_mutex_unlock(&threads_lock);
}

bool create_thread_object(const char *name, Ref group, bool is_daemon) {
    Class *type = BOOT_CLASS(THREAD);
    Ref object = initialize_class(type) ? allocate_instance(type) : 0;
    if (!object) return false;
    adopt_object(self, object);
    Value arguments[] = {ref_value(object), ref_value(group ? group : main_group),
                         ref_value(new_string(name))};
    if (has_exception()) return false;
    call_method(name ? BOOT_METHOD(THREAD, "<init>", "(L" GROUP ";Ljava/lang/String;)V")
                     : BOOT_METHOD(THREAD, "<init>", "(L" GROUP ";Ljava/lang/Runnable;)V"),
                arguments);
    if (has_exception()) return false;
    FIELD(uint8_t, FIELD(Ref, object, THREAD, "holder"), HOLDER, "daemon") = is_daemon;
    if (!is_daemon) OUTSIDE_JAVA(count_as_user_thread());
    set_thread_status(STATUS_RUNNABLE);
    event_thread_named();
    return true;
}

void create_thread_groups(void) {
    add_root(&system_group);
    add_root(&main_group);
    system_group = construct(BOOT_METHOD(GROUP, "<init>", "()V"), NULL);
    main_group = construct(BOOT_METHOD(GROUP, "<init>", "(L" GROUP ";Ljava/lang/String;IZ)V"),
                           ARGUMENTS(ref_value(system_group), ref_value(new_string("main")),
                                     int_value(10), int_value(false)));
}

static void report_uncaught_exception(Ref object) {
    Method *dispatch = BOOT_METHOD(THREAD, "dispatchUncaughtException", NULL);
    call_method(dispatch, ARGUMENTS(ref_value(object), ref_value(take_exception())));
    Ref second = take_exception();
    if (!second) return;
    SCOPED_TEXT type = external_name(class_of(second));
    SCOPED_TEXT name = string_text(FIELD(Ref, object, THREAD, "name"));
    fprintf(stderr, "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n",
            type, name);
}

void detach_thread(void) {
    Ref object = self->object;
    if (object) {
        if (has_exception()) report_uncaught_exception(object);
        call_method(BOOT_METHOD(THREAD, "exit", "()V"), ARGUMENTS(ref_value(object)));
        take_exception();
        release_all_monitors();
        monitor_enter(object);
        set_thread_status(STATUS_TERMINATED);
        STORE_RELEASE(FIELD(Thread *, object, THREAD, "eetop"), NULL);
        monitor_notify(object, true);
        monitor_exit(object);
    }
    event_thread_detached();
    retire_buffer(self);
    leave_java();
    unregister_thread(self);
    self = NULL;
}

typedef struct {
    Thread *thread;
    void (*run)(void);
} Start;

static void *run_thread(void *argument) {
    Start start = *(Start *)argument;
    free(argument);
    is_own_thread = true;
    if (start.thread) become(start.thread);
    start.run();
    return NULL;
}

static bool spawn(Thread *thread, void (*run)(void), size_t stack_size) {
    if (!stack_size) stack_size = options.stack_size ? options.stack_size : DEFAULT_STACK_SIZE;
    stack_size = MIN(MAX(stack_size, 128 << 10), (size_t)1 << 30) * STACK_SCALE + STACK_RESERVE;
    Start *start = allocate_zeroed(sizeof *start);
    *start = (Start){thread, run};
    pthread_attr_t attributes;
    pthread_t unused;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, ALIGN_UP(stack_size, 4096));
    bool has_started = !pthread_create(&unused, &attributes, run_thread, start);
    pthread_attr_destroy(&attributes);
    if (!has_started) free(start);
    return has_started;
}

bool try_run_on_new_stack(void (*run)(void), size_t stack_size) {
    return spawn(NULL, run, stack_size);
}

void run_on_new_stack(void (*run)(void), size_t stack_size) {
    if (!spawn(NULL, run, stack_size)) fatal(NO_THREAD);
}

static bool try_to_start(Ref object, void (*run)(void)) {
    Ref holder = FIELD(Ref, object, THREAD, "holder");
    bool is_daemon = FIELD(uint8_t, holder, HOLDER, "daemon"), has_started;
    size_t stack_size = MAX(FIELD(int64_t, holder, HOLDER, "stackSize"), 0);
    Thread *thread;
    OUTSIDE_JAVA(thread = register_thread(is_daemon));
    if (!thread) return false;
    adopt_object(thread, object);
    set_status_of(object, STATUS_RUNNABLE);
    OUTSIDE_JAVA(has_started = spawn(thread, run, stack_size));
    if (has_started) return true;
    FIELD(Thread *, object, THREAD, "eetop") = NULL;
    set_status_of(object, 0);
    OUTSIDE_JAVA(unregister_thread(thread));
    return false;
}

static void start_running(Ref object, void (*run)(void)) {
    if (!try_to_start(object, run)) throw_out_of_memory(NO_THREAD);
}

static void run_java_thread(void) {
    call_virtual(BOOT_METHOD(THREAD, "run", "()V"), ARGUMENTS(ref_value(self->object)));
    detach_thread();
}

void start_thread(Ref object) { start_running(object, run_java_thread); }

void start_service_thread(const char *name, void (*run)(void)) {
    Ref object = construct(BOOT_METHOD(THREAD, "<init>", "(L" GROUP ";Ljava/lang/String;)V"),
                           ARGUMENTS(ref_value(system_group), ref_value(new_string(name))));
    if (!object) return;
    FIELD(uint8_t, FIELD(Ref, object, THREAD, "holder"), HOLDER, "daemon") = true;
    start_running(object, run);
}

void wait_for_other_threads(void) {
    pthread_mutex_lock(&threads_lock);
    while (user_thread_count) pthread_cond_wait(&thread_ended, &threads_lock);
    pthread_mutex_unlock(&threads_lock);
}

Ref live_thread_objects(void) {
    size_t first = self->pinned.count;
    OUTSIDE_JAVA(pthread_mutex_lock(&threads_lock));
    for (Thread *thread = all_threads; thread; thread = thread->next)
        if (thread->object && FIELD(Ref, thread->object, THREAD, "name") &&
            thread_of(thread->object))
            vector_push(&self->pinned, thread->object);
    pthread_mutex_unlock(&threads_lock);
    Ref array = new_array_of(BOOT_CLASS(THREAD), self->pinned.count - first);
    for (int32_t i = 0; array && i < array_length(array); i++)
        set_element(array, i, self->pinned.items[self->pinned.count - 1 - i]);
    self->pinned.count = first;
    return array;
}
