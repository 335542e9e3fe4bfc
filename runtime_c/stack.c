/* Walks a thread's stack.
 *
 * Compiled code and our C keep frame pointers, which lead to the optimised frames. Everything else
 * leaves Frame records, which are merged in by address. Where foreign code breaks the chain of
 * frame pointers, the Exit that called it has the next one.
 */
#include "calls.h"
#include "classes.h"
#include "jit/jit.h"

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char etext[] __attribute__((visibility("hidden")));

enum { MASKED_SLOTS = 48 };

/* The padding between variables too. */
#define READS_ANY_STACK_WORD __attribute__((no_sanitize_address))

typedef struct MachineFrame {
    struct MachineFrame *caller;
    const char *return_address;
} MachineFrame;

/* The function that a cursor is in, and the Frame records from its own outwards. */
typedef struct {
    const char *bottom;
    MachineFrame *frame;
    const char *position; /* in compiled code, or null */
    Frame *records;
} Cursor;

bool is_runtime_code(const void *address) {
    return (const char *)address >= __ehdr_start && (const char *)address < etext;
}

static bool is_exit(const Frame *record) { return record->kind >= FRAME_EXIT; }

static bool start_at_exit(Cursor *cursor) {
    if (!cursor->records) return false;
    const Frame *record = cursor->records;
    while (record && !is_exit(record)) record = record->caller;
    if (!record) return false;
    cursor->bottom = ((const Exit *)record)->stack_pointer;
    cursor->frame = ((const Exit *)record)->frame_pointer;
    cursor->position = NULL;
    return true;
}

static inline Frame *next_own_record(Cursor *cursor) {
    Frame *record = cursor->records;
    if (!record || (void *)record > (void *)cursor->frame) return NULL;
    cursor->records = record->caller;
    return record;
}

static inline bool step_out(Cursor *cursor) {
    const char *address = cursor->frame->return_address;
    bool is_compiled = is_compiled_code(address);
    if (!is_compiled && !is_runtime_code(address)) return start_at_exit(cursor);
    cursor->bottom = (const char *)(cursor->frame + 1);
    cursor->frame = cursor->frame->caller;
    cursor->position = is_compiled ? address : NULL;
    return true;
}

/* The current thread starts from `here`, an Exit that is not among its records. */
static bool start_cursor(Cursor *cursor, const Thread *thread, const Exit *here) {
    *cursor = (Cursor){here->stack_pointer, here->frame_pointer, NULL, thread->state.frames};
    return thread == self || start_at_exit(cursor);
}

typedef struct {
    const Thread *thread;
    PythonFrames *listing;
    uint32_t runs_passed;
} PythonCursor;

static bool is_cut_off(const uint32_t *pair) { return !pair[0] && pair[1]; }

/* Most walks end after a few frames, so the listing grows as it is used. */
static void list_more(PythonCursor *cursor) {
    uint32_t count = cursor->listing ? 4 * cursor->listing->frame_words : 32;
    free(cursor->listing);
    cursor->listing = python_frames_of(cursor->thread, false, count);
}

static const uint32_t *frames_of_run(PythonCursor *cursor, PythonRun *run) {
    if (run->frames) return run->frames;
    if (!cursor->listing) list_more(cursor);
    uint32_t start = 0;
    for (uint32_t number = cursor->runs_passed; number; start += 2) {
        if (is_cut_off(cursor->listing->words + start)) list_more(cursor);
        number -= !cursor->listing->words[start];
    }
    const uint32_t *first = cursor->listing->words + start, *end = first;
    while (*end) end += 2;
    if (!run->is_calling || is_cut_off(end)) return first;
    size_t size = (end + 2 - first) * sizeof *first;
    return run->frames = memcpy(allocate_zeroed(size), first, size);
}

static bool visit_record(const Frame *record, PythonCursor *python, FrameVisitor visit,
                         void *context) {
    if (record->kind < FRAME_REPLACED)
        return visit(RECORD(Method, record->method), (uint16_t)record->site, context);
    if (record->kind != FRAME_PYTHON) return true;
    PythonRun *run = ((const Exit *)record)->python;
    for (uint32_t next = 0;; list_more(python)) {
        const uint32_t *words = frames_of_run(python, run);
        for (; words[next]; next += 2)
            if (!visit(RECORD(Method, words[next]), words[next + 1], context)) return false;
        if (!is_cut_off(words + next)) break;
    }
    python->runs_passed++;
    return true;
}

static bool visit_inlined(const char *address, FrameVisitor visit, void *context) {
    const Code *code = code_at(address);
    if (code->tier != TIER_OPTIMIZED) return true;
    const Position *positions = ITEMS(Position, code->table, code->table->positions);
    for (uint32_t next = position_at(code, address); next; next = positions[next - 1].caller) {
        const Position *position = &positions[next - 1];
        if (!visit(RECORD(Method, code->values[position->method]), position->bci, context))
            return false;
    }
    return true;
}

__attribute__((noinline)) void walk_frames(Thread *thread, FrameVisitor visit, void *context) {
    Exit here = {.frame_pointer = __builtin_frame_address(0)};
    PythonCursor python = {.thread = thread};
    Cursor cursor;
    for (bool more = start_cursor(&cursor, thread, &here); more; more = more && step_out(&cursor)) {
        for (Frame *record; more && (record = next_own_record(&cursor));)
            more = visit_record(record, &python, visit, context);
        if (more && cursor.position) more = visit_inlined(cursor.position, visit, context);
    }
    free(python.listing);
}

/* --- From a signal handler --- */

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

/* --- For the collector --- */

READS_ANY_STACK_WORD static void scan_range(const void *start, const void *end,
                                            void (*visit)(uintptr_t word)) {
    for (const uintptr_t *word = start; word < (const uintptr_t *)end; word++) visit(*word);
}

static void scan_live_slots(const Frame *record, void (*visit)(uintptr_t word)) {
    const Value *slots = (const Value *)(record + 1);
    for (uint32_t i = 0; i < record->slot_count; i++)
        if (i >= MASKED_SLOTS || record->site >> (16 + i) & 1) visit(slots[i].ref);
}

READS_ANY_STACK_WORD __attribute__((noinline)) void scan_stack(Thread *thread,
                                                               void (*visit)(uintptr_t word)) {
    Exit here;
    CPU_SAVE_EXIT(here);
    Cursor cursor;
    bool has_python = false;
    for (bool more = start_cursor(&cursor, thread, &here); more; more = step_out(&cursor)) {
        for (Frame *record; (record = next_own_record(&cursor));) {
            if (record->kind == FRAME_BASELINE) scan_live_slots(record, visit);
            has_python |= record->kind == FRAME_PYTHON;
        }
        const Code *code = cursor.position ? code_at(cursor.position) : NULL;
        if (code && code->tier == TIER_BASELINE)
            cursor.bottom = (char *)cursor.frame - code->saved_registers * sizeof(void *);
        scan_range(cursor.bottom, cursor.frame, visit);
    }
    if (!has_python) return;
    PythonFrames *listing = python_frames_of(thread, true, UINT32_MAX);
    for (uint32_t i = 0; i < listing->reference_count; i++)
        visit(listing->words[listing->frame_words + i]);
    free(listing);
}

static bool is_reflection_frame(const Method *method) {
    const Class *holder = method->holder;
    if (holder->loader != &boot_loader) return false;
    if (!strncmp(holder->name, "java/lang/invoke/", 17))
        return method->info->flags & MEMBER_HIDDEN ||
               !strncmp(holder->name + 17, "LambdaForm$", 11);
    if (!strcmp(holder->name, "java/lang/reflect/Method"))
        return !strcmp(NAME_OF(method), "invoke");
    return !strncmp(holder->name, "jdk/internal/reflect/DirectMethodHandleAccessor", 47);
}

typedef struct {
    uint32_t skipped;
    Class *found;
} CallerSearch;

static bool find_caller(Method *method, uint32_t bci, void *context) {
    (void)bci;
    CallerSearch *search = context;
    if (search->skipped)
        search->skipped--;
    else if (!is_reflection_frame(method))
        search->found = method->holder;
    return !search->found;
}

Class *caller_class(uint32_t skipped) {
    CallerSearch search = {skipped, NULL};
    walk_frames(self, find_caller, &search);
    return search.found;
}
