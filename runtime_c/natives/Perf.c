/* jdk.internal.perf.Perf. Counters live in plain native memory for the rest of the run. No other
 * process can read them, so their names and units are not kept. */
#include "conversions.h"

#define NATIVE_CLASS "jdk/internal/perf/Perf"

NATIVE_IGNORED(registerNatives);
NATIVE_IGNORED(detach);

static Value new_counter(const void *initial, size_t initial_size, size_t capacity) {
    void *memory = memcpy(allocate_zeroed(capacity + 1), initial, MIN(initial_size, capacity));
    Ref buffer = construct(BOOT_METHOD("java/nio/DirectByteBuffer", "<init>", "(JJ)V"),
                           ARGUMENTS(long_value((intptr_t)memory), long_value(capacity)));
    if (!buffer) free(memory);
    return ref_value(buffer);
}

/* (this, name, variability, units, value) */
NATIVE(createLong) {
    if (!require_non_null(arguments[1].ref)) return NO_VALUE;
    return new_counter(&arguments[4].j, sizeof(int64_t), sizeof(int64_t));
}

/* (this, name, variability, units, value, capacity) */
NATIVE(createByteArray) {
    Ref value = arguments[4].ref;
    if (!require_non_null(arguments[1].ref) || !require_non_null(value)) return NO_VALUE;
    return new_counter(ELEMENTS(char, value), array_length(value), MAX(arguments[5].i, 0));
}

/* Callers take this exception to mean that the process publishes no counters. */
NATIVE(attach0) {
    throw_illegal_argument("This VM does not share performance counters");
    return NO_VALUE;
}

NATIVE(highResCounter) { return long_value(monotonic_nanos() - statistics.start_nanos); }
NATIVE(highResFrequency) { return long_value(1000000000); }
