/* What the runtime needs of the system: memory, clocks, and a way to give up. */
#include "support.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

Options options;
Statistics statistics;
pthread_mutex_t metadata_lock = PTHREAD_MUTEX_INITIALIZER;

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("jvmjit: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    _exit(1);
}

char *format_list(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) fatal("out of native memory");
    return text;
}

char *format_text(const char *format, ...) { return FORMATTED(format); }

char *replace_char(char *text, char old, char new) {
    for (char *place = text; place && (place = strchr(place, old));) *place = new;
    return text;
}

const char *given_property(const char *name) {
    const char *value = "";
    for (const char **pair = options.properties; *pair; pair += 2)
        if (!strcmp(pair[0], name)) value = pair[1];
    return value;
}

void *allocate_zeroed(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory) fatal("out of native memory");
    return memory;
}

uint64_t address_space_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

void fail_to_reserve(size_t size) {
    uint64_t limit = address_space_limit();
    if (errno == ENOMEM && limit != RLIM_INFINITY)
        fatal(
            "cannot reserve %zu MB of address space: raise `ulimit -v` from %lu MB, or lower -Xmx",
            size >> 20, limit >> 20);
    fatal("cannot reserve %zu MB of address space: %s", size >> 20, strerror(errno));
}

void *try_reserve_memory(uintptr_t address, size_t size, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    void *memory = mmap((void *)address, size, protection, flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *reserve_memory(uintptr_t address, size_t size, int protection) {
    void *memory = try_reserve_memory(address, size, protection);
    if (!memory) fail_to_reserve(size);
    return memory;
}

void populate(void *start, size_t size) {
    enum { POPULATE_FOR_WRITING = 23 }; /* of Linux 5.14; older ones refuse */
    madvise(start, size, POPULATE_FOR_WRITING);
}

int64_t clock_nanos(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) ? -1 : now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t monotonic_nanos(void) { return clock_nanos(CLOCK_MONOTONIC); }
int64_t epoch_millis(void) { return clock_nanos(CLOCK_REALTIME) / 1000000; }
