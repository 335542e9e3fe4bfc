/* Writes the event log: one JSON object a line, in ASCII. */
#include <errno.h>

#include "classes.h"
#include "events.h"

enum { BUFFER_SIZE = 64 << 10, FLUSH_NANOS = 100000000 };

__thread uint32_t thread_number;

/* Its own lock guards these. */
static FILE *file;
static int64_t flushed_at;
static bool has_ended;

void open_json_log(void) {
    static char buffer[BUFFER_SIZE];
    if (!(file = fopen(options.event_log, "we")))
        fatal("cannot write %s: %s", options.event_log, strerror(errno));
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
}

/* A full disk ends the log, not the program. */
static void flush(void) {
    flushed_at = monotonic_nanos();
    if (!fflush(file) && !ferror(file)) return;
    has_ended = true;
    fprintf(stderr, "jvmjit warning: cannot write %s: %s\n", options.event_log, strerror(errno));
}

/* Even a short run logs thousands of events, and printf would slow it noticeably. */
static void put(const char *text) {
    while (*text) putc_unlocked(*text++, file);
}

static void put_digits(uint64_t number, int at_least) {
    if (number > 9 || at_least > 1) put_digits(number / 10, at_least - 1);
    putc_unlocked('0' + number % 10, file);
}

static void put_key(const char *key) {
    put(",\"");
    put(key);
    put("\":");
}

bool begin_event_at(const char *name, int64_t nanos, uint32_t thread) {
    if (!file) return false;
    flockfile(file);
    if (has_ended) {
        funlockfile(file);
        return false;
    }
    put("{\"event\":\"");
    put(name);
    put("\"");
    add_seconds("time", nanos - statistics.start_nanos);
    if (thread) add_number("thread", thread);
    return true;
}

bool begin_event(const char *name) {
    return file && begin_event_at(name, monotonic_nanos(), thread_number);
}

void add_text(const char *key, const char *text) {
    if (!text) return;
    uint16_t *chars = allocate_zeroed(strlen(text) * sizeof *chars);
    int32_t length = decode_text(text, chars);
    put_key(key);
    put("\"");
    for (int32_t i = 0; i < length; i++) {
        if (chars[i] < ' ' || chars[i] > '~' || chars[i] == '"' || chars[i] == '\\')
            fprintf(file, "\\u%04x", chars[i]);
        else
            putc_unlocked(chars[i], file);
    }
    put("\"");
    free(chars);
}

void add_number(const char *key, int64_t number) {
    put_key(key);
    if (number < 0) put("-");
    put_digits(labs(number), 1);
}

void add_flag(const char *key, bool flag) {
    put_key(key);
    put(flag ? "true" : "false");
}

void add_seconds(const char *key, int64_t nanos) {
    add_number(key, nanos / 1000000000);
    put(".");
    put_digits(nanos / 1000 % 1000000, 6);
}

void add_method(const Method *method) {
    SCOPED_TEXT holder = external_name(method->holder);
    add_text("class", holder);
    add_text("method", NAME_OF(method));
    add_text("descriptor", DESCRIPTOR_OF(method));
}

void end_event(void) {
    put("}\n");
    if (has_ended || monotonic_nanos() - flushed_at > FLUSH_NANOS) flush();
    funlockfile(file);
}

void end_last_event(void) {
    has_ended = true;
    end_event();
}
