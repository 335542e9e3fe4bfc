/* Lists a thread's Java frames, of every tier. */
#include "stacks/cursor.h"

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
