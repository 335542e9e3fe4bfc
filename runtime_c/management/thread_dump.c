/* The thread dump that SIGQUIT prints, in the shape that tools know from HotSpot's. It runs no Java
 * code and allocates nothing in the heap, so it works when the program is stuck or out of memory.
 * The VM does not record which frame took a monitor, so held monitors follow a thread's frames. */
#include <inttypes.h>
#include <time.h>

#include "management/snapshot.h"

enum { MAX_DUMPED_FRAMES = 1024 };

typedef struct {
    const char *activity, *state, *blocker_relation;
} Wording;

static Wording wording_of(ThreadStatus status) {
    switch (status) {
    case STATUS_SLEEPING:
        return (Wording){"waiting on condition", "TIMED_WAITING (sleeping)", NULL};
    case STATUS_WAITING:
        return (Wording){"in Object.wait()", "WAITING (on object monitor)", "waiting on"};
    case STATUS_TIMED_WAITING:
        return (Wording){"in Object.wait()", "TIMED_WAITING (on object monitor)", "waiting on"};
    case STATUS_PARKED:
        return (Wording){"waiting on condition", "WAITING (parking)", "parking to wait for "};
    case STATUS_TIMED_PARKED:
        return (Wording){"waiting on condition", "TIMED_WAITING (parking)", "parking to wait for "};
    case STATUS_BLOCKED:
        return (Wording){"waiting for monitor entry", "BLOCKED (on object monitor)",
                         "waiting to lock"};
    default: return (Wording){"runnable", "RUNNABLE", NULL};
    }
}

static void print_name(FILE *out, const ThreadRecord *record) {
    SCOPED_TEXT name = string_text(FIELD(Ref, record->object, THREAD_CLASS, "name"));
    fprintf(out, "\"%s\"", name ? name : "");
}

static void print_lock(FILE *out, const char *relation, Ref object) {
    if (!relation || !object) return;
    SCOPED_TEXT type = external_name(class_of(object));
    fprintf(out, "\t- %s <0x%016" PRIxPTR "> (a %s)\n", relation, (uintptr_t)address_of(object),
            type);
}

static void print_frame(FILE *out, Method *method, uint32_t bci) {
    SCOPED_TEXT type = external_name(method->holder);
    const DetailsTable *details = class_details(method->holder);
    int32_t line = line_number(method, bci);
    const char *source = HAS_ACCESS(method, ACC_NATIVE) ? "Native Method"
                         : details->source_file         ? TEXT(details, details->source_file)
                                                        : "Unknown Source";
    fprintf(out, "\tat %s.%s(%s", type, NAME_OF(method), source);
    if (line >= 0 && details->source_file) fprintf(out, ":%d", line);
    fputs(")\n", out);
}

static void print_thread(FILE *out, const ThreadRecord *record) {
    Wording wording = wording_of(record->status);
    print_name(out, record);
    fprintf(out, " #%" PRId64 "%s prio=%d %s\n   java.lang.Thread.State: %s\n", record->id,
            THREAD_HOLDER_FIELD(uint8_t, record->object, "daemon") ? " daemon" : "",
            THREAD_HOLDER_FIELD(int32_t, record->object, "priority"), wording.activity,
            wording.state);
    for (size_t i = 0; i < record->frames.count; i += 2) {
        print_frame(out, (Method *)record->frames.items[i], record->frames.items[i + 1]);
        if (i == 0) print_lock(out, wording.blocker_relation, record->blocker);
    }
    for (size_t i = 0; i < record->monitors.count; i++)
        print_lock(out, "locked", record->monitors.items[i]);
    fputc('\n', out);
}

static bool is_oldest_in_cycle(const ThreadRecord *record) {
    const ThreadRecord *next = record->owner;
    while (next > record) next = next->owner;
    return next == record;
}

static void print_cycle(FILE *out, const ThreadRecord *first) {
    fputs("Found one Java-level deadlock:\n=============================\n", out);
    const ThreadRecord *record = first;
    do {
        print_name(out, record);
        fputs(":\n", out);
        print_lock(out, wording_of(record->status).blocker_relation, record->blocker);
        fputs("\t  which is held by ", out);
        print_name(out, record = record->owner);
        fputs("\n\n", out);
    } while (record != first);
}

static void print_snapshot(FILE *out) {
    char date[32];
    strftime(date, sizeof date, "%F %T", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    fprintf(out, "%s\nFull thread dump jvmjit:\n\n", date);
    SCOPED_SNAPSHOT snapshot = take_snapshot(MAX_DUMPED_FRAMES, 0);
    FOR_EACH_THREAD(record, snapshot) print_thread(out, record);
    int deadlocks = 0;
    FOR_EACH_THREAD(record, snapshot) {
        if (!is_deadlocked(&snapshot, record, false) || !is_oldest_in_cycle(record)) continue;
        print_cycle(out, record);
        deadlocks++;
    }
    if (deadlocks) fprintf(out, "Found %d deadlock%s.\n\n", deadlocks, deadlocks > 1 ? "s" : "");
}

/* The text is put together first, because writing may block. */
void print_thread_dump(void) {
    SCOPED_TEXT text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return;
    print_snapshot(out);
    fclose(out);
    OUTSIDE_JAVA(fwrite(text, 1, length, stdout); fflush(stdout));
}
