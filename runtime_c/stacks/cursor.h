/* Steps through a thread's stack.
 *
 * Compiled code and our C keep frame pointers, which lead to the optimised frames. Everything else
 * leaves Frame records, which are merged in by address. Where foreign code breaks the chain of
 * frame pointers, the Exit that called it has the next one.
 */
#pragma once
#include "calls.h"
#include "classes.h"
#include "jit/jit.h"

/* The padding between variables too: the collector scans it, and a sample may guess a frame there.
 */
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

static inline bool is_exit(const Frame *record) { return record->kind >= FRAME_EXIT; }

static inline bool start_at_exit(Cursor *cursor) {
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

READS_ANY_STACK_WORD static inline bool step_out(Cursor *cursor) {
    const char *address = cursor->frame->return_address;
    bool is_compiled = is_compiled_code(address);
    if (!is_compiled && !is_runtime_code(address)) return start_at_exit(cursor);
    cursor->bottom = (const char *)(cursor->frame + 1);
    cursor->frame = cursor->frame->caller;
    cursor->position = is_compiled ? address : NULL;
    return true;
}

/* The current thread starts from `here`, an Exit that is not among its records. */
static inline bool start_cursor(Cursor *cursor, const Thread *thread, const Exit *here) {
    *cursor = (Cursor){here->stack_pointer, here->frame_pointer, NULL, thread->state.frames};
    return thread == self || start_at_exit(cursor);
}
