/* What the VM tells about itself. Each event is raised by one call, which serves every output that
 * is on: the JSON log, HotSpot's text logs and the perf map. docs/profiling.md has the formats. */
#pragma once
#include "calls.h"

/* --- events.c --- */

void start_events(void);
void event_exit(int status);

/* The current thread has joined the VM, has got its name, or is leaving. */
void event_thread_attached(void);
void event_thread_named(void);
void event_thread_detached(void);

static inline bool logs_classes(void) { return options.verbose_class || options.event_log; }
void event_class_loaded(const Class *type, const char *source);

/* Python has made a table that the cache lacked. */
void event_table_made(RequestKind kind, int64_t start_nanos);

void event_code_requested(const Code *code);
void event_code_compiled(const Code *code, bool has_succeeded);
void event_code_installed(const Code *code);
void event_code_unfit(const Code *code); /* what it assumes does not hold */
void event_trap(Code *code, TrapReason reason, const Method *method, uint32_t bci);

typedef struct {
    bool is_full;
    int64_t start_nanos, end_nanos;
    size_t used_before;
} CollectionEvent;
void event_collection(CollectionEvent collection);

extern const char *const tier_names[];

/* --- boot_progress.c --- */

void show_boot_progress(void);
void end_boot_progress(void);

/* --- json_log.c --- */

void open_json_log(void);

/* False if there is no log. Otherwise the thread has the log to itself until `end_event`, and must
 * not poll. */
bool begin_event(const char *name);
bool begin_event_at(const char *name, int64_t nanos, uint32_t thread);
void add_text(const char *key, const char *text); /* nothing for null */
void add_number(const char *key, int64_t number);
void add_flag(const char *key, bool flag);
void add_seconds(const char *key, int64_t nanos);
void add_method(const Method *method);
void end_event(void);
void end_last_event(void);

extern __thread uint32_t thread_number __attribute__((tls_model("initial-exec")));

/* --- sampler.c --- */

void start_sampler(void);
void start_sampling_thread(void);
void stop_sampling_thread(void);

/* Does not return if the fault came from reading a stack for a sample. */
void abandon_sample(void);

typedef enum {
    IN_INTERPRETER = TIER_INTERPRETER,
    IN_BASELINE = TIER_BASELINE,
    IN_OPTIMIZED = TIER_OPTIMIZED,
    IN_FRONT_END,
    IN_COLLECTOR,
    IN_RUNTIME,
    IN_LIBRARY,
    ACTIVITY_COUNT
} Activity;
extern uint64_t sample_counts[ACTIVITY_COUNT]; /* atomic */

/* --- profile.c --- */

enum { MAX_SAMPLED_FRAMES = 1024 };

typedef struct {
    uint32_t state; /* profile.c's; stored with release */
    uint32_t thread, frame_count;
    Activity activity;
    int64_t nanos;
    const char *place;
    SampledFrame frames[MAX_SAMPLED_FRAMES]; /* innermost first */
} Sample;

void start_profile(void);

/* These two are safe in a signal handler. Null if the log has fallen behind. */
Sample *claim_sample(void);
void submit_sample(Sample *sample);

/* Logs the samples that are waiting. Returns how many were lost in the whole run. */
uint64_t drain_samples(void);

/* --- statistics.c --- */

void print_statistics(void);
