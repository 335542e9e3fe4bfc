/* Counts each event, and words it for the outputs that are on. */
#include "events.h"

#include <fcntl.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "classes.h"
#include "heap.h"

#define THREAD "java/lang/Thread"

const char *const tier_names[] = {"interpreted", "baseline", "optimized", "native"};

static const char *const reason_names[] = {"not ready", "unreached", "unlinked",  "exception",
                                           "receiver",  "intrinsic", "predicate", "predicate",
                                           "predicate", "memory"};
_Static_assert(COUNT_OF(reason_names) == TRAP_OUT_OF_MEMORY + 1, "one for each TrapReason");

static int perf_map = -1;

static double seconds_at(int64_t nanos) { return (nanos - statistics.start_nanos) / 1e9; }

/* One write of one line, whatever characters the names in it hold. */
static PRINTF_LIKE(2) void print_line(int file, const char *format, ...) {
    SCOPED_TEXT text = FORMATTED(format);
    for (char *next = text; *next; next++)
        if ((uint8_t)*next < ' ') *next = '?';
    dprintf(file, "%s\n", text);
}

static void open_perf_map(void) {
    SCOPED_TEXT path = format_text("/tmp/perf-%d.map", getpid());
    unlink(path);
    perf_map = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0644);
}

void start_events(void) {
    if (options.perf_map) open_perf_map();
    if (options.event_log) open_json_log();
    if (begin_event("start")) {
        add_number("pid", getpid());
        add_seconds("unix_time", statistics.start_millis * 1000000);
        add_text("java_home", options.java_home);
        add_text("main", options.main);
        add_text("class_path", given_property("java.class.path"));
        end_event();
    }
    if (options.profile) start_profile();
    if (options.profile || options.stats) start_sampler();
}

void event_exit(int status) {
    uint64_t lost_samples = options.profile ? drain_samples() : 0;
    if (begin_event("exit")) {

        add_number("status", status);
        add_seconds("cpu_time", clock_nanos(CLOCK_PROCESS_CPUTIME_ID));
        add_number("cached_tables", statistics.cached_answers);
        add_number("traps", statistics.traps);
        add_number("lost_samples", lost_samples);
        end_last_event();
    }
    if (options.stats) print_statistics();
}

/* --- Threads and classes --- */

void event_thread_attached(void) {
    static uint32_t count;
    thread_number = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    if (options.profile || options.stats) start_sampling_thread();
    if (self->object) event_thread_named();
}

void event_thread_named(void) {
    if (!options.event_log) return;
    SCOPED_TEXT name = string_text(FIELD(Ref, self->object, THREAD, "name"));
    if (!begin_event("thread")) return;
    add_text("name", name);
    end_event();
}

void event_thread_detached(void) { stop_sampling_thread(); }

void event_class_loaded(const Class *type, const char *source) {
    if (!logs_classes()) return;
    SCOPED_TEXT name = external_name(type);
    if (options.verbose_class)
        print_line(STDOUT_FILENO, "[%.3fs][info][class,load] %s source: %s",
                   seconds_at(monotonic_nanos()), name, source ? source : "__JVM_DefineClass__");
    if (!begin_event("class")) return;
    add_text("class", name);
    add_text("source", source);
    end_event();
}

void event_table_made(RequestKind kind, int64_t start_nanos) {
    show_boot_progress();
    static const char *const names[] = {"class",   "layout",    "verification",
                                        "details", "call site", "null message"};
    _Static_assert(COUNT_OF(names) == RUN_METHOD, "one for each question");
    statistics.python_answers++;
    if (!begin_event_at("table", start_nanos, thread_number)) return;
    add_text("kind", names[kind]);
    add_seconds("duration", monotonic_nanos() - start_nanos);
    end_event();
}

/* --- Code --- */

static char *method_text(const Method *method) {
    SCOPED_TEXT holder = external_name(method->holder);
    return format_text("%s.%s%s", holder, NAME_OF(method), DESCRIPTOR_OF(method));
}

static char *code_text(const Code *code) {
    SCOPED_TEXT method = method_text(code->method);
    if (code->entry < ENTRY_NORMAL) return format_text("%s @%u", method, code->entry);
    return format_text("%s%s", method, code->entry == ENTRY_RESUME ? " (resumable)" : "");
}

static void print_compilation(const char *action, const Code *code, const char *detail) {
    SCOPED_TEXT name = code_text(code);
    print_line(STDERR_FILENO, "%8.3f %-8s %-9s %s%s", seconds_at(monotonic_nanos()), action,
               tier_names[code->tier], name, detail);
}

static bool begin_code_event(const char *name, const Code *code) {
    if (!begin_event(name)) return false;
    add_number("code", ADDRESS(code));
    add_method(code->method);
    add_text("tier", tier_names[code->tier]);
    if (code->entry < ENTRY_NORMAL) add_number("loop", code->entry);
    if (code->entry == ENTRY_RESUME) add_flag("resumable", true);
    return true;
}

void event_code_requested(const Code *code) {
    statistics.requested[code->tier]++;
    if (code->tier != TIER_INTERPRETER && begin_code_event("request", code)) end_event();
}

void event_code_compiled(const Code *code, bool has_succeeded) {
    if (options.log_compilation) {
        SCOPED_TEXT detail = format_text("  in %.1f ms", code->compile_micros / 1e3);
        print_compilation(has_succeeded ? "compiled" : "failed", code, detail);
    }
    if (!begin_code_event("compile", code)) return;
    add_seconds("duration", code->compile_micros * 1000ll);
    add_flag("succeeded", has_succeeded);
    end_event();
}

void event_code_installed(const Code *code) {
    statistics.installed[code->tier]++;
    if (options.log_compilation && code->is_cached) print_compilation("cached", code, "");
    if (perf_map >= 0) {
        SCOPED_TEXT name = code_text(code);
        print_line(perf_map, "%x %x %s [%s]", ADDRESS(code->start), code->size, name,
                   tier_names[code->tier]);
    }
    if (!begin_code_event("install", code)) return;
    add_flag("cached", code->is_cached);
    add_number("address", ADDRESS(code->start));
    add_number("size", code->size);
    end_event();
}

void event_code_unfit(const Code *code) {
    statistics.rejected += !code->is_cached;
    if (options.log_compilation)
        print_compilation("unfit", code, "  assumes what does not hold yet");
    if (!begin_code_event("unfit", code)) return;
    add_flag("cached", code->is_cached);
    end_event();
}

/* Code may trap millions of times, so after the first few only each power of two is told. */
void event_trap(Code *code, TrapReason reason, const Method *method, uint32_t bci) {
    enum { ALWAYS_TOLD = 4 };
    statistics.traps++;
    if (!options.log_compilation && !options.event_log) return;
    uint32_t count = __atomic_add_fetch(&code->all_traps, 1, __ATOMIC_RELAXED);
    if (count > ALWAYS_TOLD && count & (count - 1)) return;
    SCOPED_TEXT place = method_text(method);
    if (options.log_compilation) {
        SCOPED_TEXT detail =
            format_text("  #%u: %s, at bci %u of %s", count, reason_names[reason], bci, place);
        print_compilation("trap", code, detail);
    }
    if (!begin_code_event("trap", code)) return;
    add_text("reason", reason_names[reason]);
    add_text("at", place);
    add_number("bci", bci);
    add_number("count", count);
    end_event();
}

/* --- The heap --- */

void event_collection(CollectionEvent collection) {
    int64_t pause = collection.end_nanos - collection.start_nanos;
    if (options.verbose_gc)
        print_line(STDOUT_FILENO, "[%.3fs][info][gc] GC(%lu) Pause %s %zuM->%zuM(%zuM) %.3fms",
                   seconds_at(collection.end_nanos),
                   statistics.collections[0] + statistics.collections[1],
                   collection.is_full ? "Full" : "Young", collection.used_before >> 20,
                   heap_used_size() >> 20, heap_committed_size() >> 20, pause / 1e6);
    statistics.collections[collection.is_full]++;
    statistics.collection_nanos[collection.is_full] += pause;
    if (!begin_event_at("gc", collection.start_nanos, thread_number)) return;
    add_text("kind", collection.is_full ? "full" : "young");
    add_seconds("duration", pause);
    add_number("before", collection.used_before);
    add_number("after", heap_used_size());
    add_number("committed", heap_committed_size());
    end_event();
}
