/* Leaves optimised code where a speculation failed, and runs its frames to their end in a lower
 * tier. The code saves its values and then jumps to `run_trap`, so that its frame is gone. */
#include <stdarg.h>

#include "jit.h"

/* A path taken once or twice is not worth compiling the method again. */
enum {
    TRAPS_BEFORE_RECOMPILING = 3,
    IDLE_TRAPS_BEFORE_RECOMPILING = 256,
    MAX_RECORDED_TRAPS = 1 << 16
};

enum { TRAP_HEADER_WORDS = 3 };

typedef struct {
    Code *code;
    const TrapInfo *info;
    const Value *arguments;
    Ref *objects;
} TrapState;

static Value value_of(const TrapState *state, uint32_t value) {
    return value & STATE_VIRTUAL ? ref_value(state->objects[value & ~STATE_VIRTUAL])
                                 : state->arguments[value];
}

static bool rebuild_objects(const TrapState *state) {
    const CodeTable *table = state->code->table;
    const VirtualObject *objects = ITEMS(VirtualObject, table, state->info->objects);
    for (uint32_t i = 0; i < state->info->objects.count; i++) {
        Class *type = RECORD(Class, state->code->values[objects[i].type]);
        state->objects[i] =
            is_array(type) ? new_array(ADDRESS(type), objects[i].length) : allocate_instance(type);
        if (!state->objects[i]) return false;
    }
    for (uint32_t i = 0; i < state->info->objects.count; i++) {
        const VirtualField *field = ITEMS(VirtualField, table, objects[i].fields);
        for (uint32_t j = 0; j < objects[i].fields.count; j++, field++) {
            Value value = value_of(state, field->value);
            char *place = address_of(state->objects[i]) + field->offset;
            memcpy(place, &value, field->size);
            if (field->is_reference) mark_card(place);
        }
        for (uint32_t j = 0; j < objects[i].locks; j++) monitor_enter(state->objects[i]);
    }
    return true;
}

static void add_to_profile(Method *method, uint32_t bci, TrapReason reason) {
    pthread_mutex_lock(&metadata_lock);
    Trap *known = method->traps;
    while (known && (known->bci != bci || known->reason != reason)) known = known->next;
    if (!known) {
        known = arena_allocate(sizeof *known);
        *known = (Trap){method->traps, bci, reason};
        STORE_RELEASE(method->traps, known);
    }
    pthread_mutex_unlock(&metadata_lock);
}

/* Code for a loop is dropped: entering it again after each trap would nest ever deeper. */
static void replace(Code *code) {
    if (code->entry == ENTRY_NORMAL)
        request_code(code->method, TIER_OPTIMIZED, ENTRY_NORMAL, true);
    else
        STORE_RELEASE(code->state, CODE_RETIRED);
}

/* The lower tier makes the facts come true, so it is the next trap that finds them so. */
static void await_facts(Code *code) {
    uint32_t count = __atomic_add_fetch(&code->idle_traps, 1, __ATOMIC_RELAXED);
    if (count == 1 || count & (count - 1) || count > IDLE_TRAPS_BEFORE_RECOMPILING) return;
    if (refresh_code(code))
        code->idle_traps = IDLE_TRAPS_BEFORE_RECOMPILING;
    else if (count == IDLE_TRAPS_BEFORE_RECOMPILING)
        replace(code);
}

static void record_trap(Code *code, uint32_t cause) {
    const Position *position =
        ITEMS(Position, code->table, code->table->positions) + (cause >> TRAP_REASON_BITS);
    Method *method = RECORD(Method, code->values[position->method]);
    TrapReason reason = cause & ((1 << TRAP_REASON_BITS) - 1);
    event_trap(code, reason, method, position->bci);
    if (reason == TRAP_NOT_READY) {
        await_facts(code);
    } else if (code->trap_count < MAX_RECORDED_TRAPS) {
        add_to_profile(method, position->bci, reason);
        if (__atomic_add_fetch(&code->trap_count, 1, __ATOMIC_RELAXED) == TRAPS_BEFORE_RECOMPILING)
            replace(code);
    }
}

static size_t count_slots(const TrapState *state) {
    const FrameState *frames = ITEMS(FrameState, state->code->table, state->info->frames);
    size_t count = 0;
    for (uint32_t i = 0; i < state->info->frames.count; i++) count += frames[i].slot_count;
    return count;
}

/* Each frame's slots follow those of its callee. This has a frame of its own, so that what it holds
 * does not stay alive while the frames run. */
static __attribute__((noinline)) bool rebuild_frames(TrapState state, uint32_t cause,
                                                     Value *slots) {
    Value arguments[state.info->argument_count + 1];
    Ref objects[state.info->objects.count + 1];
    memcpy(arguments, self->trap_words.items + TRAP_HEADER_WORDS, sizeof arguments - sizeof(Value));
    state.arguments = arguments;
    state.objects = objects;
    record_trap(state.code, cause);
    self->may_overdraw = true; /* an error from here would skip the frames' handlers */
    bool has_objects = rebuild_objects(&state);
    self->may_overdraw = false;
    if (!has_objects) return false;
    const FrameState *frame = ITEMS(FrameState, state.code->table, state.info->frames);
    for (uint32_t i = 0; i < state.info->frames.count; i++, slots += frame++->slot_count) {
        const StateValue *values = ITEMS(StateValue, state.code->table, frame->values);
        for (uint32_t j = 0; j < frame->values.count; j++)
            slots[values[j].slot] = value_of(&state, values[j].value);
    }
    return true;
}

/* Runs frame `number`, whose slots end there, and first, as its callee, those inside it. */
static Value run_frame(const TrapState *state, uint32_t number, Value *end) {
    const FrameState *frame = ITEMS(FrameState, state->code->table, state->info->frames) + number;
    Method *method = RECORD(Method, state->code->values[frame->method]);
    Value *slots = end - frame->slot_count;
    if (number) {
        Frame suspended;
        push_frame(&suspended, FRAME_SUSPENDED, method, (uint16_t)frame->entry);
        slots[frame->result_slot] = run_frame(state, number - 1, slots);
        pop_frame(&suspended);
    }
    return resume_method(method, frame->entry, slots);
}

void save_trap(uint32_t number, ...) {
    Code *code = code_at(__builtin_return_address(0));
    const TrapInfo *info = ITEMS(TrapInfo, code->table, code->table->traps) + number;
    Vector *words = &self->trap_words;
    words->count = 0;
    vector_push(words, (uintptr_t)code);
    vector_push(words, (uintptr_t)info);
    vector_push(words, self->state.trap_cause);
    va_list list;
    va_start(list, number);
    for (uint32_t i = 0; i < info->argument_count; i++) vector_push(words, va_arg(list, uint64_t));
    va_end(list);
}

Result run_trap(void) {
    const uintptr_t *header = self->trap_words.items;
    TrapState state = {.code = (Code *)header[0], .info = (const TrapInfo *)header[1]};
    size_t count = count_slots(&state);
    Value slots[count];
    memset(slots, 0, sizeof slots);
    Value result = NO_VALUE;
    if (rebuild_frames(state, header[2], slots))
        result = run_frame(&state, state.info->frames.count - 1, slots + count);
    return (Result){result, take_exception()};
}
