/* Takes snapshots of the threads. The world is stopped only while facts are copied into native
 * memory; Java objects are made from them afterwards. */
#include "management/snapshot.h"

#include "natives/conversions.h"

#define SYNCHRONIZER "java/util/concurrent/locks/AbstractOwnableSynchronizer"

/* Whether it has a java.lang.Thread that is fully made and has not ended. */
static bool is_running(const Thread *thread) {
    if (!thread->object || !FIELD(Ref, thread->object, THREAD_CLASS, "holder")) return false;
    int32_t status = THREAD_HOLDER_FIELD(int32_t, thread->object, "threadStatus");
    return status && status != STATUS_TERMINATED;
}

static Ref keep(Ref object) {
    if (object) vector_push(&self->pinned, object);
    return object;
}

typedef struct {
    Vector *frames;
    int32_t remaining;
} FrameCollector;

static bool collect_frame(Method *method, uint32_t bci, void *context) {
    FrameCollector *collector = context;
    if (is_hidden_frame(method)) return true;
    if (method->holder->is_collectable) keep(method->holder->mirror);
    vector_push(collector->frames, (uintptr_t)method);
    vector_push(collector->frames, bci);
    return --collector->remaining > 0;
}

static bool is_in_library(const Thread *thread) {
    const Frame *frame = thread->state.frames;
    if (!frame || frame->kind != FRAME_EXIT || !(frame = frame->caller)) return false;
    return frame->kind == FRAME_NATIVE && RECORD(Method, frame->method)->binding == BINDING_JNI;
}

static void record_thread(ThreadRecord *record, Thread *thread) {
    record->thread = thread;
    Ref object = record->object = keep(thread->object);
    record->id = FIELD(int64_t, object, THREAD_CLASS, "tid");
    record->status = THREAD_HOLDER_FIELD(int32_t, object, "threadStatus");
    record->is_in_native = is_in_library(thread);
    record->blocker =
        keep(is_parked(record) ? FIELD(Ref, object, THREAD_CLASS, "parkBlocker") : thread->blocker);
    record->blocked_count = thread->blocked_count;
    record->waited_count = thread->waited_count;
    for (const uint64_t *lock = thread->state.lock_top; lock-- > thread->locks;)
        if (!(*lock & LOCK_REENTERED) && (Ref)*lock != thread->blocker)
            vector_push(&record->monitors, keep(*lock));
}

static void record_frames(ThreadRecord *record, int32_t max_depth) {
    if (record && max_depth > 0 && !record->frames.count)
        walk_frames(record->thread, collect_frame, &(FrameCollector){&record->frames, max_depth});
}

static void find_owners(const Snapshot *snapshot, Class *synchronizer) {
    Map by_object = {0}, by_monitor = {0};
    FOR_EACH_THREAD(record, *snapshot) {
        map_put(&by_object, &record->object, sizeof(Ref), record);
        for (size_t i = 0; i < record->monitors.count; i++)
            map_put(&by_monitor, &record->monitors.items[i], sizeof(uintptr_t), record);
    }
    FOR_EACH_THREAD(record, *snapshot) {
        uintptr_t blocker = record->blocker;
        if (!is_parked(record)) {
            record->owner = map_get(&by_monitor, &blocker, sizeof blocker);
        } else if (blocker && is_subtype(class_of(blocker), synchronizer)) {
            Ref *object = &FIELD(Ref, blocker, SYNCHRONIZER, "exclusiveOwnerThread");
            ThreadRecord *owner = record->owner = map_get(&by_object, object, sizeof(Ref));
            if (owner && !vector_contains(&owner->synchronizers, blocker))
                vector_push(&owner->synchronizers, blocker);
        }
    }
    free(by_object.entries);
    free(by_monitor.entries);
}

ThreadRecord *find_record(const Snapshot *snapshot, int64_t id) {
    return map_get(&snapshot->by_id, &id, sizeof id);
}

Snapshot take_snapshot(int32_t max_depth, Ref ids) {
    /* Nothing may be loaded while the world is stopped. */
    Class *synchronizer = BOOT_CLASS(SYNCHRONIZER);
    Class *virtual_thread = BOOT_CLASS("java/lang/BaseVirtualThread");
    Snapshot snapshot = {.pinned_before = self->pinned.count};
    stop_world();
    size_t count = 0;
    for (Thread *thread = all_threads; thread; thread = thread->next) count += is_running(thread);
    snapshot.threads = allocate_zeroed(count * sizeof(ThreadRecord));
    snapshot.end = snapshot.threads + count;
    for (Thread *thread = all_threads; thread; thread = thread->next)
        if (is_running(thread)) record_thread(&snapshot.threads[--count], thread);
    FOR_EACH_THREAD(record, snapshot) {
        record->is_virtual = is_subtype(class_of(record->object), virtual_thread);
        map_put(&snapshot.by_id, &record->id, sizeof record->id, record);
        if (!ids) record_frames(record, max_depth);
    }
    for (int32_t i = 0; ids && i < array_length(ids); i++)
        record_frames(find_record(&snapshot, ELEMENTS(int64_t, ids)[i]), max_depth);
    find_owners(&snapshot, synchronizer);
    resume_world();
    return snapshot;
}

void release_snapshot(Snapshot *snapshot) {
    FOR_EACH_THREAD(record, *snapshot) {
        free(record->frames.items);
        free(record->monitors.items);
        free(record->synchronizers.items);
    }
    free(snapshot->threads);
    free(snapshot->by_id.entries);
    self->pinned.count = snapshot->pinned_before;
}

bool is_deadlocked(const Snapshot *snapshot, const ThreadRecord *record, bool monitors_only) {
    const ThreadRecord *next = record;
    /* The chain may lead into a cycle that this thread is not part of. */
    for (size_t steps = snapshot->end - snapshot->threads; steps; steps--) {
        bool wants_lock = next->status == STATUS_BLOCKED || (is_parked(next) && !monitors_only);
        if (!wants_lock || !(next = next->owner)) return false;
        /* One that owns what it is parked for is about to run. */
        if (next == record) return record->owner != record;
    }
    return false;
}

Ref recorded_stack_trace(const ThreadRecord *record) {
    int32_t depth = record->frames.count / 2;
    Ref trace = new_array_of(BOOT_CLASS("java/lang/StackTraceElement"), depth);
    for (int32_t i = 0; trace && i < depth; i++) {
        const uintptr_t *frame = record->frames.items + 2 * i;
        trace = with_element(trace, i, new_stack_trace_element((Method *)frame[0], frame[1]));
    }
    return trace;
}
