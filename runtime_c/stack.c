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
    if (!is_compiled && (address < __ehdr_start || address >= etext)) return start_at_exit(cursor);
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

static const uint32_t *frames_of_run(PythonCursor *cursor, PythonRun *run) {
    uint32_t number = cursor->runs_passed++;
    if (run->frames) return run->frames;
    if (!cursor->listing) cursor->listing = python_frames_of(cursor->thread, false);
    const uint32_t *first = cursor->listing->words, *end;
    for (; number; first += 2) number -= !first[0];
    if (!run->is_calling) return first;
    for (end = first; *end;) end += 2;
    size_t size = (end + 2 - first) * sizeof *first;
    return run->frames = memcpy(allocate_zeroed(size), first, size);
}

static bool visit_record(const Frame *record, PythonCursor *python, FrameVisitor visit,
                         void *context) {
    if (record->kind < FRAME_REPLACED)
        return visit(RECORD(Method, record->method), (uint16_t)record->site, context);
    if (record->kind != FRAME_PYTHON) return true;
    for (const uint32_t *pair = frames_of_run(python, ((const Exit *)record)->python); *pair;
         pair += 2)
        if (!visit(RECORD(Method, pair[0]), pair[1], context)) return false;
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

static void scan_range(const void *start, const void *end, void (*visit)(uintptr_t word)) {
    for (const uintptr_t *word = start; word < (const uintptr_t *)end; word++) visit(*word);
}

static void scan_live_slots(const Frame *record, void (*visit)(uintptr_t word)) {
    const Value *slots = (const Value *)(record + 1);
    for (uint32_t i = 0; i < record->slot_count; i++)
        if (i >= MASKED_SLOTS || record->site >> (16 + i) & 1) visit(slots[i].ref);
}

__attribute__((noinline, no_sanitize_address)) void scan_stack(Thread *thread,
                                                               void (*visit)(uintptr_t word)) {
    Exit here;
    CPU_SAVE_EXIT(here);
    Cursor cursor;
    bool has_python = false;
    /* A thread that collects from an Exit has nothing of interest below it. */
    bool more = start_cursor(&cursor, thread, &here);
    if (cursor.records && cursor.records->kind == FRAME_EXIT) start_at_exit(&cursor);
    for (; more; more = step_out(&cursor)) {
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
    PythonFrames *listing = python_frames_of(thread, true);
    for (uint32_t i = 0; i < listing->reference_count; i++)
        visit(listing->words[listing->frame_words + i]);
    free(listing);
}

bool is_hidden_frame(const Method *method) {
    return method->info->flags & MEMBER_HIDDEN || method->holder->is_hidden;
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
