/* The natives of the thread bean. As on HotSpot, it knows nothing of virtual threads. */
#include <time.h>

#include "management/snapshot.h"
#include "natives/conversions.h"

#define NATIVE_CLASS "sun/management/ThreadImpl"
#define THREAD_INFO "java/lang/management/ThreadInfo"

enum { STATE_FLAG_IN_NATIVE = 0x400000, UNKNOWN = -1 };

/* --- ThreadInfo --- */

static Ref array_of_objects(Class *element, const Vector *objects) {
    Ref array = new_array_of(element, objects->count);
    for (size_t i = 0; array && i < objects->count; i++) set_element(array, i, objects->items[i]);
    return array;
}

/* The VM does not record which frame took a monitor. */
static Ref unknown_depths(int32_t count) {
    Ref depths = new_array_of(primitive_class('I'), count);
    for (int32_t i = 0; depths && i < count; i++) ELEMENTS(int32_t, depths)[i] = UNKNOWN;
    return depths;
}

typedef struct {
    int32_t max_depth;
    bool with_monitors, with_synchronizers;
} Detail;

/* 0 after a throw. */
static Ref new_thread_info(const ThreadRecord *record, Detail detail) {
    Ref trace = recorded_stack_trace(record), monitors = 0, depths = 0, synchronizers = 0;
    if (trace && detail.with_monitors &&
        (monitors = array_of_objects(BOOT_CLASS("java/lang/Object"), &record->monitors)))
        depths = unknown_depths(array_length(monitors));
    if (!has_exception() && detail.with_synchronizers)
        synchronizers = array_of_objects(BOOT_CLASS("java/lang/Object"), &record->synchronizers);
    if (has_exception()) return 0;
    Method *constructor =
        BOOT_METHOD(THREAD_INFO, "<init>",
                    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ"
                    "[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V");
    int32_t state = record->status | (record->is_in_native ? STATE_FLAG_IN_NATIVE : 0);
    return construct(constructor, ARGUMENTS(ref_value(record->object), int_value(state),
                                            ref_value(record->blocker),
                                            ref_value(record->owner ? record->owner->object : 0),
                                            long_value(record->blocked_count), long_value(UNKNOWN),
                                            long_value(record->waited_count), long_value(UNKNOWN),
                                            ref_value(trace), ref_value(monitors),
                                            ref_value(depths), ref_value(synchronizers)));
}

/* A ThreadInfo[] for a long[] of ids, or for all threads if that is 0. Unknown threads get null. */
static Ref describe_threads(Ref ids, Detail detail) {
    SCOPED_SNAPSHOT snapshot = take_snapshot(detail.max_depth, ids);
    int32_t count = ids ? array_length(ids) : snapshot.end - snapshot.threads;
    Ref infos = new_array_of(BOOT_CLASS(THREAD_INFO), count);
    for (int32_t i = 0; infos && i < count; i++) {
        const ThreadRecord *record =
            ids ? find_record(&snapshot, ELEMENTS(int64_t, ids)[i]) : &snapshot.threads[i];
        if (record && !record->is_virtual)
            infos = with_element(infos, i, new_thread_info(record, detail));
    }
    return infos;
}

NATIVE(getThreadInfo1) {
    int32_t max_depth = arguments[1].i < 0 ? INT32_MAX : arguments[1].i;
    Ref infos = describe_threads(arguments[0].ref, (Detail){.max_depth = max_depth});
    for (int32_t i = 0; infos && i < array_length(infos); i++)
        set_element(arguments[2].ref, i, ELEMENTS(Ref, infos)[i]);
    return NO_VALUE;
}

NATIVE(dumpThreads0) {
    Detail detail = {.with_monitors = arguments[1].i,
                     .with_synchronizers = arguments[2].i,
                     .max_depth = arguments[3].i};
    return ref_value(describe_threads(arguments[0].ref, detail));
}

/* --- Sets of threads --- */

typedef enum { ALL, DAEMONS, DEADLOCKED, DEADLOCKED_ON_MONITORS } Selection;

static bool is_in(Selection selection, const Snapshot *snapshot, const ThreadRecord *record) {
    if (record->is_virtual) return false;
    if (selection == DAEMONS) return THREAD_HOLDER_FIELD(uint8_t, record->object, "daemon");
    return selection == ALL || is_deadlocked(snapshot, record, selection == DEADLOCKED_ON_MONITORS);
}

/* A Thread[], or 0 after a throw. */
static Ref select_threads(Selection selection) {
    SCOPED_SNAPSHOT snapshot = take_snapshot(0, 0);
    Vector selected = {0};
    FOR_EACH_THREAD(record, snapshot) {
        if (is_in(selection, &snapshot, record)) vector_push(&selected, record->object);
    }
    Ref threads = array_of_objects(BOOT_CLASS(THREAD_CLASS), &selected);
    free(selected.items);
    return threads;
}

static int32_t count_threads(Selection selection) {
    Ref threads = select_threads(selection);
    return threads ? array_length(threads) : 0;
}

NATIVE(getThreads) { return ref_value(select_threads(ALL)); }
NATIVE(findDeadlockedThreads0) { return ref_value(select_threads(DEADLOCKED)); }
NATIVE(findMonitorDeadlockedThreads0) { return ref_value(select_threads(DEADLOCKED_ON_MONITORS)); }

NATIVE(resetPeakThreadCount0) {
    statistics.peak_threads = count_threads(ALL);
    return NO_VALUE;
}

/* --- Processor time and allocation --- */

typedef int64_t (*Measure)(const Thread *thread);

/* The low bits of a Linux CPU clock's id say what it counts. */
enum { CLOCK_KIND_MASK = 3, CLOCK_KIND_USER = 1, CLOCK_KIND_TOTAL = 2 };

static int64_t read_thread_clock(const Thread *thread, int kind) {
    if (!thread->pthread) return 0; /* it is about to start */
    clockid_t clock;
    if (pthread_getcpuclockid(thread->pthread, &clock)) return UNKNOWN;
    return clock_nanos((clock & ~CLOCK_KIND_MASK) | kind);
}

static int64_t total_time(const Thread *thread) {
    return read_thread_clock(thread, CLOCK_KIND_TOTAL);
}
static int64_t user_time(const Thread *thread) {
    return read_thread_clock(thread, CLOCK_KIND_USER);
}

/* The count includes all of the current buffer. */
static int64_t allocated_bytes(const Thread *thread) {
    return thread->allocated_bytes - (thread->buffer_end - thread->state.allocation_top);
}

/* Leaves the results of unknown threads as they are. */
static void measure_threads(Measure measure, const int64_t *ids, int64_t *results, int32_t count) {
    Class *virtual_thread = BOOT_CLASS("java/lang/BaseVirtualThread");
    Map by_id = {0};
    stop_world();
    for (Thread *thread = all_threads; thread; thread = thread->next)
        if (thread->object && !is_subtype(class_of(thread->object), virtual_thread))
            map_put(&by_id, &FIELD(int64_t, thread->object, THREAD_CLASS, "tid"), sizeof *ids,
                    thread);
    for (int32_t i = 0; i < count; i++) {
        const Thread *thread = map_get(&by_id, &ids[i], sizeof *ids);
        if (thread) results[i] = measure(thread);
    }
    resume_world();
    free(by_id.entries);
}

/* An id of 0 means the current thread. */
static Value measure_thread(Measure measure, int64_t id) {
    if (!id) return long_value(measure(self));
    int64_t result = UNKNOWN;
    measure_threads(measure, &id, &result, 1);
    return long_value(result);
}

#define MEASURING_NATIVES(name, measure)                                                           \
    NATIVE(name##0) { return measure_thread(measure, arguments[0].j); }                            \
    NATIVE(name##1) {                                                                              \
        Ref ids = arguments[0].ref, results = arguments[1].ref;                                    \
        measure_threads(measure, ELEMENTS(int64_t, ids), ELEMENTS(int64_t, results),               \
                        array_length(ids));                                                        \
        return NO_VALUE;                                                                           \
    }
MEASURING_NATIVES(getThreadTotalCpuTime, total_time)
MEASURING_NATIVES(getThreadUserCpuTime, user_time)
MEASURING_NATIVES(getThreadAllocatedMemory, allocated_bytes)

/* A lower bound that never falls: a thread's count is lost when it ends. */
NATIVE(getTotalThreadAllocatedMemory) {
    static int64_t highest; /* changes while the world is stopped */
    int64_t total = 0;
    stop_world();
    for (const Thread *thread = all_threads; thread; thread = thread->next)
        total += allocated_bytes(thread);
    total = highest = MAX(highest, total);
    resume_world();
    return long_value(total);
}

/* Measuring costs nothing, so it stays on. The bean remembers whether to report it. */
NATIVE_IGNORED(setThreadCpuTimeEnabled0);
NATIVE_IGNORED(setThreadAllocatedMemoryEnabled0);

#undef NATIVE_CLASS
#define NATIVE_CLASS "sun/management/VMManagementImpl"

NATIVE(getLiveThreadCount) { return int_value(count_threads(ALL)); }
NATIVE(getDaemonThreadCount) { return int_value(count_threads(DAEMONS)); }
NATIVE(getPeakThreadCount) { return int_value(statistics.peak_threads); }
NATIVE(getTotalThreadCount) { return long_value(statistics.threads_started); }
NATIVE(isThreadCpuTimeEnabled) { return int_value(true); }
NATIVE(isThreadAllocatedMemoryEnabled) { return int_value(true); }
NATIVE(isThreadContentionMonitoringEnabled) { return int_value(false); }
