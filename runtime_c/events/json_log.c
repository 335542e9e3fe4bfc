/* Writes the event log: one JSON object a line, in ASCII. */
#include <errno.h>

#include "../classes.h"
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

bool begin_event_at(const char *name, int64_t nanos, uint32_t thread) {
    if (!file) return false;
    flockfile(file);
    if (has_ended) {
        funlockfile(file);
        return false;
    }
    fprintf(file, "{\"event\":\"%s\"", name);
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
    int32_t length = decode_text((const uint8_t *)text, chars);
    fprintf(file, ",\"%s\":\"", key);
    for (int32_t i = 0; i < length; i++) {
        if (chars[i] < ' ' || chars[i] > '~' || chars[i] == '"' || chars[i] == '\\')
            fprintf(file, "\\u%04x", chars[i]);
        else
            putc_unlocked(chars[i], file);
    }
    putc_unlocked('"', file);
    free(chars);
}

void add_number(const char *key, int64_t number) { fprintf(file, ",\"%s\":%ld", key, number); }

void add_flag(const char *key, bool flag) {
    fprintf(file, ",\"%s\":%s", key, flag ? "true" : "false");
}

/* Not with %f, whose decimal point is the locale's. */
void add_seconds(const char *key, int64_t nanos) {
    fprintf(file, ",\"%s\":%ld.%06ld", key, nanos / 1000000000, nanos / 1000 % 1000000);
}

void add_method(const Method *method) {
    SCOPED_TEXT holder = external_name(method->holder);
    add_text("class", holder);
    add_text("method", NAME_OF(method));
    add_text("descriptor", DESCRIPTOR_OF(method));
}

void end_event(void) {
    fputs("}\n", file);
    if (has_ended || monotonic_nanos() - flushed_at > FLUSH_NANOS) flush();
    funlockfile(file);
}

void end_last_event(void) {
    has_ended = true;
    end_event();
}
