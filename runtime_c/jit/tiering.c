/* Decides when a method is worth compiling, from the counts that the lower tiers report. */
#include <sched.h>

#include "jit.h"

enum {
    BASELINE_LOOP_COUNT = 128,
    FIRST_TICK = 8,     /* calls; the next come at each power of two, and then at each interval */
    HOT_BLOCKS = 50000, /* run in all, which takes baseline code about half a millisecond */
    SMALLEST_PROFILE = 256, /* calls */
    LARGEST_COUNT = 1 << 28,
    MOST_FAILED_LOOPS = 4,
    BLOCKS_PER_CALL = 2,
    PATIENCE = 8,       /* times that, before cached code that does not fit is compiled anew */
    REPLACE_TICKS = 48, /* in one activation, before its loop is worth code of its own */
};

uint32_t method_data(uint32_t address, uint32_t words, uint32_t block_count) {
    Method *method = RECORD(Method, address);
    if (!LOAD_ACQUIRE(method->data)) {
        DataHeader *header = arena_allocate(words * 4);
        header->block_count = block_count;
        COMPARE_AND_SET(method->data, NULL, (uint32_t *)header);
    }
    return ADDRESS(method->data);
}

static Code *newest(const Method *method, Tier tier, uint32_t entry) {
    Code *code = LOAD_ACQUIRE(method->codes);
    while (code && (code->tier != tier || code->entry != entry)) code = code->next;
    return code;
}

static Code *best_installed(const Method *method, uint32_t entry) {
    Code *best = NULL;
    for (Code *code = LOAD_ACQUIRE(method->codes); code; code = code->next)
        if (code->entry == entry && LOAD_ACQUIRE(code->state) == CODE_INSTALLED &&
            (!best || code->tier > best->tier))
            best = code;
    return best;
}

static bool is_enabled(Tier tier) {
    return options.execution_mode != MODE_INTERPRET && tier <= options.top_tier;
}

/* Null if another thread has added one since `earlier` was the newest. */
static Code *add_code(Method *method, Tier tier, uint32_t entry, const Code *earlier,
                      CodeState state) {
    Code *code = NULL;
    pthread_mutex_lock(&metadata_lock);
    if (newest(method, tier, entry) == earlier) {
        code = arena_allocate(sizeof *code);
        *code = (Code){
            .next = method->codes, .method = method, .tier = tier, .entry = entry, .state = state};
        code->requested_at = earlier && earlier->start ? earlier->requested_at : journal->clock;
        STORE_RELEASE(method->codes, code);
    }
    pthread_mutex_unlock(&metadata_lock);
    return code;
}

Code *request_code(Method *method, Tier tier, uint32_t entry, bool again) {
    if (!is_enabled(tier)) return NULL;
    Code *earlier = newest(method, tier, entry);
    if (tier == TIER_OPTIMIZED && replacement_of(method)) return earlier;
    CodeState state = earlier ? earlier->state : CODE_RETIRED;
    if (state != CODE_RETIRED && !(again && (state == CODE_INSTALLED || state == CODE_CACHED)))
        return earlier;
    Code *code = add_code(method, tier, entry, earlier, CODE_REQUESTED);
    if (!code) return newest(method, tier, entry);
    if (earlier && method->recompilations < UINT8_MAX) method->recompilations++;
    submit_request(code);
    if (options.awaits_code && tier != TIER_INTERPRETER) await_code(code);
    return code;
}

/* A table without code records that the method cannot be compiled. */
static void install_table(Code *code, const CodeTable *table) {
    bool is_installed = table->machine_code.count && install_code(code, table);
    STORE_RELEASE(code->state, is_installed                ? CODE_INSTALLED
                               : table->machine_code.count ? CODE_CACHED
                                                           : CODE_FAILED);
}

static void try_cache(Method *method, Tier tier, uint32_t entry) {
    Code *code = newest(method, tier, entry);
    if (code) {
        if (COMPARE_AND_SET(code->state, CODE_CACHED, CODE_INSTALLING))
            install_table(code, code->table);
        return;
    }
    EntryKind kind = tier == TIER_BASELINE ? ENTRY_BASELINE : ENTRY_OPTIMIZED;
    const CodeTable *table =
        is_enabled(tier) ? cache_load(code_key(method, tier, entry), kind) : NULL;
    statistics.cached_code += table != NULL;
    if (table && (code = add_code(method, tier, entry, NULL, CODE_INSTALLING))) {
        code->is_cached = true;
        install_table(code, table);
        if (code->state == CODE_CACHED) event_code_unfit(code);
    }
    if (!code || (tier == TIER_BASELINE && code->state != CODE_CACHED)) cache_release(table);
}

bool supersede_code(Code *code, const CodeTable *table) {
    Code *successor = add_code(code->method, code->tier, code->entry, code, CODE_INSTALLING);
    if (!successor) return false;
    successor->is_cached = code->is_cached && table == code->table;
    install_table(successor, table);
    return true;
}

bool refresh_code(Code *code) {
    if (count_unready(code) >= code->unready_count) return false;
    supersede_code(code, code->table);
    return true;
}

/* Waiting for another thread to install it takes less time than Python would. */
static void use_cached_baseline(Method *method, uint32_t entry) {
    try_cache(method, TIER_BASELINE, entry);
    for (Code *code = newest(method, TIER_BASELINE, entry);
         code && LOAD_ACQUIRE(code->state) == CODE_INSTALLING;)
        OUTSIDE_JAVA(sched_yield());
}

static void compile_now(Method *method, Tier tier, uint32_t entry) {
    try_cache(method, tier, entry);
    if (!best_installed(method, entry)) await_code(request_code(method, tier, entry, true));
}

static void use_replacement(Method *method) {
    const CodeTable *table = replacement_of(method);
    Code *code = table ? add_code(method, table->tier, ENTRY_NORMAL, NULL, CODE_INSTALLING) : NULL;
    if (!code) return;
    code->table = table;
    make_facts_true(code);
    install_table(code, table);
}

Code *find_code(Method *method, uint32_t entry) {
    if (entry == ENTRY_NORMAL) use_replacement(method);
    Code *code = best_installed(method, entry);
    if (code || options.execution_mode == MODE_INTERPRET) return code;
    if (options.execution_mode == MODE_COMPILE) {
        if (entry == ENTRY_NORMAL && !replacement_of(method))
            compile_now(method, options.top_tier, entry);
        if (!best_installed(method, entry)) compile_now(method, TIER_BASELINE, entry);
    } else {
        use_cached_baseline(method, entry);
    }
    code = best_installed(method, entry);
    if (!code && journal->cache_folder) request_code(method, TIER_INTERPRETER, entry, false);
    return code;
}

Value resume_method(Method *method, uint32_t entry, Value *slots) {
    Code *code = find_code(method, ENTRY_RESUME);
    if (!code) {
        request_code(method, TIER_BASELINE, ENTRY_RESUME, false);
        return interpret(method, slots, entry);
    }
    code->has_run = true;
    Result result = ((Result (*)(const Value *, uint32_t))code->start)(slots, entry);
    throw_object(result.exception);
    return result.value;
}

/* Keeps the proportions, and the counters from overflowing. */
static void age_counters(const Method *method, uint32_t count) {
    if (count < LARGEST_COUNT) return;
    DataHeader *header = (DataHeader *)method->data;
    for (uint32_t *counter = &header->invocations;
         counter <= &header->invocations + header->block_count; counter++)
        *counter -= *counter / 2;
}

uint32_t interpreter_tick(uint32_t address, uint32_t entry, uint32_t count) {
    Method *method = RECORD(Method, address);
    safepoint_poll();
    age_counters(method, count);
    request_code(method, TIER_BASELINE, ENTRY_NORMAL, false);
    if (entry != ENTRY_NORMAL && count >= BASELINE_LOOP_COUNT)
        request_code(method, TIER_BASELINE, ENTRY_RESUME, false);
    return best_installed(method, entry == ENTRY_NORMAL ? entry : ENTRY_RESUME) != NULL;
}

static uint32_t heat_of(const Method *method) {
    const DataHeader *header = (const DataHeader *)method->data;
    uint64_t blocks = (uint64_t)header->invocations * (BLOCKS_PER_CALL + 1);
    for (uint32_t i = 0; i < header->block_count; i++)
        blocks += ((const uint32_t *)(header + 1))[i];
    return blocks / HOT_BLOCKS;
}

/* `heat` is 1 when the method has run enough to be worth compiling. */
static void consider_optimizing(Method *method, uint32_t entry, uint32_t heat) {
    try_cache(method, TIER_OPTIMIZED, entry);
    if (!heat) return;
    const Code *code = newest(method, TIER_OPTIMIZED, entry);
    request_code(method, TIER_OPTIMIZED, entry,
                 heat >= PATIENCE && code && code->state == CODE_CACHED);
}

static __attribute__((noinline)) ThreadState *enter_slowly(Frame *frame, uint32_t calls) {
    if (!check_stack()) {
        pop_frame(frame);
        return NULL;
    }
    Method *method = RECORD(Method, frame->method);
    age_counters(method, calls);
    consider_optimizing(method, ENTRY_NORMAL, calls >= SMALLEST_PROFILE ? heat_of(method) : 0);
    return &self->state;
}

static inline ThreadState *link_frame(Frame *frame, uint32_t method, uint32_t slot_count) {
    ThreadState *state = &self->state;
    *frame = (Frame){state->frames, method, FRAME_BASELINE, 0, slot_count, frame->site};
    state->frames = frame;
    return state;
}

/* Baseline code starts with this. Null after a stack overflow. */
ThreadState *enter_frame(Frame *frame, uint32_t method, uint32_t slot_count) {
    ThreadState *state = link_frame(frame, method, slot_count);
    uint32_t calls = ++((DataHeader *)RECORD(Method, method)->data)->invocations;
    bool is_due = !(calls & (calls - 1) & (TICK_INTERVAL - 1)) && calls >= FIRST_TICK;
    if (UNLIKELY(is_due || (uintptr_t)frame < state->stack_limit))
        return enter_slowly(frame, calls);
    return state;
}

/* Resumable code starts with this instead. It has no stack check, which would skip its handlers. */
ThreadState *resume_frame(Frame *frame, uint32_t method, uint32_t slot_count, Value *slots) {
    memcpy(frame + 1, slots, slot_count * sizeof *slots);
    memset(slots, 0, slot_count * sizeof *slots);
    return link_frame(frame, method, slot_count);
}

/* One loop at a time, and no more once the compiler has refused several. */
static bool may_ask_for_loop_code(const Method *method) {
    uint32_t failures = 0;
    for (const Code *code = LOAD_ACQUIRE(method->codes); code; code = code->next) {
        if (code->tier != TIER_OPTIMIZED || code->entry == ENTRY_NORMAL) continue;
        if (code->state == CODE_REQUESTED || code->state == CODE_COMPILING) return false;
        failures += code->state == CODE_FAILED;
    }
    return failures < MOST_FAILED_LOOPS;
}

/* Baseline code calls this now and then in a loop. It returns code to go on in, or null. */
void *loop_tick(uint32_t count) {
    Frame *frame = self->state.frames;
    Method *method = RECORD(Method, frame->method);
    uint32_t bci = (uint16_t)frame->site;
    safepoint_poll();
    age_counters(method, count);
    if (frame->ticks < UINT8_MAX) frame->ticks++;
    uint32_t loop_heat = frame->ticks == UINT8_MAX ? PATIENCE : frame->ticks / REPLACE_TICKS;
    consider_optimizing(method, ENTRY_NORMAL, count >= 8 * TICK_INTERVAL ? heat_of(method) : 0);
    consider_optimizing(method, bci, may_ask_for_loop_code(method) ? loop_heat : 0);
    Code *code = best_installed(method, bci);
    if (!code) return NULL;
    code->has_run = true;
    frame->kind = FRAME_REPLACED;
    return code->start;
}
