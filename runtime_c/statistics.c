/* What --stats reports. The time in each tier comes from sampling the running thread. */
#include <signal.h>
#include <sys/time.h>

#include "jit/jit.h"

enum { SAMPLE_MICROSECONDS = 1000, ELSEWHERE = TIER_OPTIMIZED + 1 };

static uint64_t samples[ELSEWHERE + 1]; /* by Tier; Python counts as the interpreter */

static void take_sample(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    const char *place = cpu_interrupted_at(context);
    const Code *code = is_compiled_code(place) ? code_at(place + 1) : NULL;
    samples[code ? code->tier : self && self->is_in_python ? TIER_INTERPRETER : ELSEWHERE]++;
}

void start_sampling(void) {
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    struct timeval interval = {0, SAMPLE_MICROSECONDS};
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

static void print_time_shares(void) {
    double percent = 0;
    for (size_t i = 0; i < COUNT_OF(samples); i++) percent += samples[i] / 100.0;
    if (percent)
        fprintf(stderr,
                "  CPU time:       %.0f%% Python, %.0f%% baseline, %.0f%% optimised, %.0f%% "
                "runtime and libraries\n",
                samples[TIER_INTERPRETER] / percent, samples[TIER_BASELINE] / percent,
                samples[TIER_OPTIMIZED] / percent, samples[ELSEWHERE] / percent);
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
