/* Lists the current thread's frames from a signal handler, wherever the signal stopped it. */
#include "stacks/cursor.h"

static bool is_frame_above(const MachineFrame *frame, const void *below) {
    return (const void *)frame >= below && (uintptr_t)frame <= self->stack_top - sizeof *frame &&
           (uintptr_t)frame % sizeof(void *) == 0;
}

static bool is_return_address(const void *address) {
    return is_runtime_code(address) || (is_compiled_code(address) && code_at(address));
}

/* The runtime function that compiled code called, if this word is such a return address. */
static const char *function_called_from(uintptr_t word) {
    if (!is_compiled_code((void *)word) || !code_at((void *)word)) return NULL;
    const char *jump = cpu_call_target((const uint8_t *)word);
    if (!is_compiled_code(jump) || code_at(jump + 1)) return NULL;
    return runtime_function(((uintptr_t)jump - CODE_START) / CPU_JUMP_SIZE);
}

/* Where the return address is, if the frame pointer is not the running function's own. Without
 * unwind tables this is a guess, and a wrong one adds or drops one frame of one sample. */
READS_ANY_STACK_WORD static const uintptr_t *find_return_slot(const char *place, CpuStack stack) {
    enum { LEAF_BYTES = 512, LIBRARY_WORDS = 48 };
    const uintptr_t *top = stack.stack_pointer;
    if (!is_compiled_code(place) && !is_runtime_code(place)) {
        const uintptr_t *end = MIN(top + LIBRARY_WORDS, (const uintptr_t *)self->stack_top);
        for (const uintptr_t *slot = top; slot < end && slot != stack.frame_pointer; slot++) {
            const char *function = function_called_from(*slot);
            if (function && !is_runtime_code(function)) return slot;
        }
        return NULL;
    }
    int words = cpu_words_before_return((const uint8_t *)place);
    if (words >= 0) return is_return_address((void *)top[words]) ? top + words : NULL;
    if (is_runtime_code(place))
        return (uintptr_t)(place - function_called_from(*top)) < LEAF_BYTES ? top : NULL;
    const Code *code = code_at(place + 1);
    bool may_lack_frame = !code || !cpu_starts_with_frame(code->start);
    return may_lack_frame && is_return_address((void *)*top) ? top : NULL;
}

/* A library may use the frame pointer for anything, but then it has saved it on the stack. */
READS_ANY_STACK_WORD static MachineFrame *find_frame_pointer(CpuStack stack) {
    enum { SEARCHED_WORDS = 128 };
    const uintptr_t *slot = stack.stack_pointer;
    const uintptr_t *end = MIN(slot + SEARCHED_WORDS, (const uintptr_t *)self->stack_top);
    for (MachineFrame *frame = stack.frame_pointer; slot < end; frame = (MachineFrame *)*slot++)
        if (is_frame_above(frame, slot) && is_return_address(frame->return_address)) return frame;
    return NULL;
}

typedef struct {
    SampleVisitor visit;
    void *context;
    const void *python_frame;
} SampleWalk;

static bool sample_record(const Frame *record, SampleWalk *walk) {
    if (record->kind == FRAME_PYTHON)
        return walk_python_frames(&walk->python_frame, ((const Exit *)record)->python, walk->visit,
                                  walk->context);
    if (record->kind >= FRAME_REPLACED) return true;
    uint16_t tier = record->kind == FRAME_NATIVE ? NATIVE_TIER : TIER_BASELINE;
    return walk->visit((SampledFrame){record->method, .bci = (uint16_t)record->site, .tier = tier},
                       walk->context);
}

static bool is_in_same_body(const Position *positions, uint32_t other, const Position *position) {
    for (; other; other = positions[other - 1].caller)
        if (positions[other - 1].caller == position->caller &&
            positions[other - 1].method == position->method)
            return true;
    return false;
}

/* Only calls have positions. Between two, this is the innermost frame that both are in; a tool that
 * repeats the compilation can tell more from the sample's offset. */
static uint32_t position_near(const Code *code, const char *end) {
    const CallSite *sites = ITEMS(CallSite, code->table, code->table->call_sites);
    const Position *positions = ITEMS(Position, code->table, code->table->positions);
    uint32_t count = code->table->call_sites.count, next = 0, found = position_at(code, end);
    if (found || !count) return found;
    while (next < count - 1 && (char *)code->start + sites[next].return_offset < end) next++;
    bool is_between = next && (char *)code->start + sites[next].return_offset > end;
    uint32_t before = is_between ? sites[next - 1].position + 1 : 0;
    found = sites[next].position + 1;
    while (positions[found - 1].caller &&
           !is_in_same_body(positions, before, &positions[found - 1]))
        found = positions[found - 1].caller;
    return found;
}

/* Baseline code has a record, except at its very start and end. */
static bool sample_code(const char *end, bool has_record, SampleWalk *walk) {
    const Code *code = code_at(end);
    if (!code || (code->tier == TIER_BASELINE && has_record)) return true;
    SampledFrame frame = {ADDRESS(code->method), .tier = code->tier};
    if (code->tier == TIER_BASELINE) return walk->visit(frame, walk->context);
    frame.code = ADDRESS(code);
    const Position *positions = ITEMS(Position, code->table, code->table->positions);
    uint32_t next = position_near(code, end);
    if (!next) return walk->visit(frame, walk->context);
    for (; next; next = positions[next - 1].caller) {
        frame.method = code->values[positions[next - 1].method];
        frame.bci = positions[next - 1].bci;
        frame.is_inlined = positions[next - 1].caller != 0;
        if (!walk->visit(frame, walk->context)) return false;
    }
    return true;
}

static bool start_where_interrupted(Cursor *cursor, const void *signal_context, SampleWalk *walk) {
    const char *place = cpu_interrupted_at(signal_context);
    CpuStack stack = cpu_interrupted_stack(signal_context);
    *cursor = (Cursor){(const char *)stack.stack_pointer, stack.frame_pointer,
                       is_compiled_code(place) ? place + 1 : NULL, self->state.frames};
    if (cursor->records && is_exit(cursor->records) && (self->is_in_python || !self->in_java))
        return start_at_exit(cursor);
    const uintptr_t *slot = find_return_slot(place, stack);
    if (!is_compiled_code(place) && !is_runtime_code(place))
        cursor->frame = find_frame_pointer(stack);
    if (!slot) return true;
    if (cursor->position && !sample_code(cursor->position, false, walk)) return false;
    cursor->position = is_compiled_code((void *)*slot) ? (const char *)*slot : NULL;
    return true;
}

void walk_interrupted_frames(const void *signal_context, SampleVisitor visit, void *context) {
    SampleWalk walk = {visit, context, current_python_frame()};
    Cursor cursor;
    if (!start_where_interrupted(&cursor, signal_context, &walk)) return;
    const void *last_frame = cursor.bottom, *last_record = NULL;
    for (;;) {
        /* Where the chain of frame pointers is lost, the records are all that is left. */
        bool is_lost = !is_frame_above(cursor.frame, last_frame), has_record = false;
        if (is_lost) cursor.frame = (MachineFrame *)self->stack_top;
        for (Frame *record; (record = next_own_record(&cursor)); last_record = record) {
            if ((void *)record <= last_record || !sample_record(record, &walk)) return;
            has_record = true;
        }
        if (cursor.position && !sample_code(cursor.position, has_record, &walk)) return;
        if (is_lost) return;
        last_frame = cursor.frame + 1;
        if (!step_out(&cursor)) cursor = (Cursor){.records = cursor.records};
    }
}
