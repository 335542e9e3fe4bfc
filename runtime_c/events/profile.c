/* Carries samples from the signal handler to the log, on a thread of its own.
 *
 * Stacks are logged as a tree: each distinct frame once, with its caller, and a sample names the
 * innermost. The tree is forgotten when it is full, so that memory stays bounded.
 */
#include <dlfcn.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "events.h"
#include "jit/jit.h"

enum { SAMPLE_SLOTS = 256, MAX_KNOWN_FRAMES = 1 << 18 };
enum { SLOT_FREE, SLOT_CLAIMED, SLOT_FULL };

static const char *const activity_names[] = {"interpreted", "baseline", "optimized", "front end",
                                             "collector",   "runtime",  "library"};
_Static_assert(COUNT_OF(activity_names) == ACTIVITY_COUNT, "one for each Activity");

typedef struct {
    uint64_t caller;
    SampledFrame frame;
} FrameKey;
_Static_assert(sizeof(FrameKey) == 24, "it is compared as bytes, so it must have no padding");

static Sample *slots;
static sem_t submitted;
static uint64_t lost_count; /* atomic */

static pthread_mutex_t tree_lock = PTHREAD_MUTEX_INITIALIZER; /* guards these */
static FrameKey *keys;
static Map frame_ids;
static uint64_t last_id;

Sample *claim_sample(void) {
    for (Sample *sample = slots; sample < slots + SAMPLE_SLOTS; sample++) {
        if (!COMPARE_AND_SET(sample->state, SLOT_FREE, SLOT_CLAIMED)) continue;
        sample->thread = thread_number;
        sample->frame_count = 0;
        sample->nanos = monotonic_nanos();
        return sample;
    }
    __atomic_add_fetch(&lost_count, 1, __ATOMIC_RELAXED);
    return NULL;
}

void submit_sample(Sample *sample) {
    STORE_RELEASE(sample->state, SLOT_FULL);
    sem_post(&submitted);
}

static uint64_t frame_id(FrameKey key, int64_t nanos) {
    uint64_t id = (uintptr_t)map_get(&frame_ids, &key, sizeof key);
    if (id) return id;
    if (frame_ids.count == MAX_KNOWN_FRAMES) {
        free(frame_ids.entries);
        frame_ids = (Map){0};
    }
    keys[frame_ids.count] = key;
    map_put(&frame_ids, &keys[frame_ids.count], sizeof key, (void *)(id = ++last_id));
    if (!begin_event_at("frame", nanos, 0)) return id;
    add_number("id", id);
    if (key.caller) add_number("caller", key.caller);
    add_method(RECORD(Method, key.frame.method));
    add_number("bci", key.frame.bci);
    add_text("tier", tier_names[key.frame.tier]);
    if (key.frame.code) add_number("code", key.frame.code);
    if (key.frame.is_inlined) add_flag("inlined", true);
    end_event();
    return id;
}

static void log_sample(const Sample *sample) {
    uint64_t id = 0;
    for (uint32_t i = sample->frame_count; i--;)
        id = frame_id((FrameKey){id, sample->frames[i]}, sample->nanos);
    Dl_info library = {0};
    if (sample->activity == IN_LIBRARY || sample->activity == IN_RUNTIME)
        if (!is_runtime_code(sample->place)) dladdr(sample->place, &library);
    if (!begin_event_at("sample", sample->nanos, sample->thread)) return;
    add_text("in", activity_names[sample->activity]);
    if (id) add_number("frame", id);
    if (sample->frame_count == MAX_SAMPLED_FRAMES) add_flag("truncated", true);
    if (sample->activity == IN_OPTIMIZED)
        add_number("offset", sample->place - (char *)code_at(sample->place + 1)->start);
    add_text("library", library.dli_fname ? basename(library.dli_fname) : NULL);
    add_text("symbol", library.dli_sname);
    end_event();
}

uint64_t drain_samples(void) {
    pthread_mutex_lock(&tree_lock);
    for (Sample *sample = slots; sample < slots + SAMPLE_SLOTS; sample++) {
        if (LOAD_ACQUIRE(sample->state) != SLOT_FULL) continue;
        log_sample(sample);
        STORE_RELEASE(sample->state, SLOT_FREE);
    }
    pthread_mutex_unlock(&tree_lock);
    return lost_count;
}

static void run_profile_thread(void) {
    for (;;)
        if (!sem_wait(&submitted)) drain_samples();
}

void start_profile(void) {
    slots = reserve_memory(0, SAMPLE_SLOTS * sizeof *slots, PROT_READ | PROT_WRITE);
    keys = reserve_memory(0, MAX_KNOWN_FRAMES * sizeof *keys, PROT_READ | PROT_WRITE);
    sem_init(&submitted, 0, 0);
    run_on_new_stack(run_profile_thread, 0);
}
