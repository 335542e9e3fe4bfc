/* What --stats reports. */
#include "events.h"

static void print_time_shares(void) {
    const uint64_t *n = sample_counts;
    double percent = 0;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) percent += n[i] / 100.0;
    if (percent)
        fprintf(stderr,
                "  CPU time:       %.0f%% Python, %.0f%% baseline, %.0f%% optimised, %.0f%% "
                "collector, %.0f%% runtime and libraries\n",
                (n[IN_INTERPRETER] + n[IN_FRONT_END]) / percent, n[IN_BASELINE] / percent,
                n[IN_OPTIMIZED] / percent, n[IN_COLLECTOR] / percent,
                (n[IN_RUNTIME] + n[IN_LIBRARY]) / percent);
}

void print_statistics(void) {
    const Statistics *s = &statistics;
    fprintf(stderr,
            "jvmjit: %.3f s, %lu classes, %lu threads\n"
            "  Python entries: %lu (%lu for tables)\n"
            "  from the cache: %lu tables, %lu pieces of code\n"
            "  baseline code:  %lu installed, %lu requested\n"
            "  optimised code: %lu installed, %lu requested, %lu rejected, %lu traps\n"
            "  collections:    %lu young in %.1f ms, %lu full in %.1f ms\n",
            (monotonic_nanos() - s->start_nanos) / 1e9, s->classes_loaded, s->threads_started,
            s->python_entries, s->python_answers, s->cached_answers, s->cached_code,
            s->installed[TIER_BASELINE], s->requested[TIER_BASELINE], s->installed[TIER_OPTIMIZED],
            s->requested[TIER_OPTIMIZED], s->rejected, s->traps, s->collections[0],
            s->collection_nanos[0] / 1e6, s->collections[1], s->collection_nanos[1] / 1e6);
    print_time_shares();
}
