/* What all threads were doing at one moment, for thread dumps and the thread bean. */
#pragma once
#include "calls.h"
#include "classes.h"

#define THREAD_CLASS "java/lang/Thread"
#define THREAD_HOLDER_FIELD(Type, object, name)                                                    \
    FIELD(Type, FIELD(Ref, object, THREAD_CLASS, "holder"), THREAD_CLASS "$FieldHolder", name)

typedef struct ThreadRecord {
    Thread *thread; /* only while the snapshot is being taken */
    Ref object;
    int64_t id;
    ThreadStatus status;
    bool is_virtual, is_in_native;
    Ref blocker; /* the monitor that it enters or waits on, or the object it is parked for */
    struct ThreadRecord *owner; /* of the blocker */
    uint64_t blocked_count, waited_count;
    Vector frames;   /* a Method, then its bci; innermost first */
    Vector monitors; /* the Refs that it holds, newest first */
    /* Only those that some thread waits for: finding the others would take a walk of the heap. */
    Vector synchronizers;
} ThreadRecord;

/* Its objects stay pinned until it goes out of scope. */
typedef struct {
    ThreadRecord *threads, *end; /* oldest first */
    Map by_id;
    size_t pinned_before;
} Snapshot;

#define SCOPED_SNAPSHOT __attribute__((cleanup(release_snapshot))) Snapshot
#define FOR_EACH_THREAD(record, snapshot)                                                          \
    for (ThreadRecord *record = (snapshot).threads; record < (snapshot).end; record++)

/* Records up to `max_depth` frames of the threads whose ids are in a long[], or of all if it is 0.
 */
Snapshot take_snapshot(int32_t max_depth, Ref ids);
void release_snapshot(Snapshot *snapshot);
ThreadRecord *find_record(const Snapshot *snapshot, int64_t id); /* or null */

static inline bool is_parked(const ThreadRecord *record) {
    return record->status == STATUS_PARKED || record->status == STATUS_TIMED_PARKED;
}

/* Whether the thread is part of a cycle in which each waits for a lock that the next one holds. */
bool is_deadlocked(const Snapshot *snapshot, const ThreadRecord *record, bool monitors_only);

Ref recorded_stack_trace(const ThreadRecord *record); /* a StackTraceElement[]; 0 after a throw */

void print_thread_dump(void);
