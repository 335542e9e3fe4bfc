/* Decides when a method is worth compiling, from the counts that the lower tiers report. */
#include "jit.h"

enum {
    BASELINE_LOOP_COUNT = 128,
    OPTIMIZE_CALLS = 4096,
    OPTIMIZE_LOOP_COUNT = 32768,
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

static bool is_settled(const Code *code, bool again) {
    return code && code->state != CODE_RETIRED && !(again && code->state == CODE_INSTALLED);
}

Code *request_code(Method *method, Tier tier, uint32_t entry, bool again) {
    if (options.execution_mode == MODE_INTERPRET || tier > options.top_tier) return NULL;
    Code *code = newest(method, tier, entry);
    if (is_settled(code, again)) return code;
    pthread_mutex_lock(&metadata_lock);
    code = newest(method, tier, entry);
    bool is_new = !is_settled(code, again);
    if (is_new) {
        const Code *earlier = code;
        if (earlier && method->recompilations < UINT8_MAX) method->recompilations++;
        code = arena_allocate(sizeof *code);
        *code = (Code){.next = method->codes, .method = method, .tier = tier, .entry = entry};
        code->requested_at = earlier ? earlier->requested_at : journal->clock;
        STORE_RELEASE(method->codes, code);
    }
    pthread_mutex_unlock(&metadata_lock);
    if (is_new) submit_request(code);
    return code;
}

Code *find_code(Method *method, uint32_t entry) {
    Code *code = best_installed(method, entry);
    if (code || options.execution_mode != MODE_COMPILE) return code;
    for (Tier tier = entry == ENTRY_NORMAL ? options.top_tier : TIER_BASELINE; tier && !code;
         tier--) {
        await_code(request_code(method, tier, entry, false));
        code = best_installed(method, entry);
    }
    return code;
}

Value resume_method(Method *method, uint32_t entry, const Value *slots) {
    Code *code = find_code(method, ENTRY_RESUME);
    if (!code) {
        request_code(method, TIER_BASELINE, ENTRY_RESUME, false);
        return interpret(method, slots, entry);
    }
    Result result = ((Result (*)(const Value *, uint32_t))code->start)(slots, entry);
    throw_object(result.exception);
    return result.value;
}

uint32_t interpreter_tick(uint32_t address, uint32_t entry, uint32_t count) {
    Method *method = RECORD(Method, address);
    safepoint_poll();
    request_code(method, TIER_BASELINE, ENTRY_NORMAL, false);
    if (entry != ENTRY_NORMAL && count >= BASELINE_LOOP_COUNT)
        request_code(method, TIER_BASELINE, ENTRY_RESUME, false);
    return best_installed(method, entry == ENTRY_NORMAL ? entry : ENTRY_RESUME) != NULL;
}

static __attribute__((noinline)) ThreadState *enter_slowly(Frame *frame, uint32_t calls) {
    if (calls >= OPTIMIZE_CALLS && calls % TICK_INTERVAL == 0)
        request_code(RECORD(Method, frame->method), TIER_OPTIMIZED, ENTRY_NORMAL, false);
    if (check_stack()) return &self->state;
    pop_frame(frame);
    return NULL;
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
    if (UNLIKELY(calls % TICK_INTERVAL == 0 || (uintptr_t)frame < state->stack_limit))
        return enter_slowly(frame, calls);
    return state;
}

/* Resumable code starts with this instead. It has no stack check, which would skip its handlers. */
ThreadState *resume_frame(Frame *frame, uint32_t method, uint32_t slot_count, const Value *slots) {
    memcpy(frame + 1, slots, slot_count * sizeof *slots);
    return link_frame(frame, method, slot_count);
}

static bool awaits_loop_code(const Method *method) {
    for (const Code *code = LOAD_ACQUIRE(method->codes); code; code = code->next)
        if (code->tier == TIER_OPTIMIZED && code->entry != ENTRY_NORMAL &&
            code->state < CODE_INSTALLED)
            return true;
    return false;
}

/* Baseline code calls this now and then in a loop. It returns code to go on in, or null. */
void *loop_tick(uint32_t count) {
    Frame *frame = self->state.frames;
    Method *method = RECORD(Method, frame->method);
    uint32_t bci = (uint16_t)frame->site;
    safepoint_poll();
    if (count >= OPTIMIZE_LOOP_COUNT) request_code(method, TIER_OPTIMIZED, ENTRY_NORMAL, false);
    if (frame->ticks < REPLACE_TICKS)
        frame->ticks++;
    else if (!awaits_loop_code(method))
        request_code(method, TIER_OPTIMIZED, bci, false);
    Code *code = best_installed(method, bci);
    if (!code) return NULL;
    frame->kind = FRAME_REPLACED;
    return code->start;
}
