/* Finds the words of a stack that may point into the heap, for the collector. */
#include "stacks/cursor.h"

enum { MASKED_SLOTS = 64 - BCI_BITS };

READS_ANY_STACK_WORD static void scan_range(const void *start, const void *end,
                                            void (*visit)(uintptr_t word)) {
    for (const uintptr_t *word = start; word < (const uintptr_t *)end; word++) visit(*word);
}

static void scan_live_slots(const Frame *record, void (*visit)(uintptr_t word)) {
    const Value *slots = (const Value *)(record + 1);
    for (uint32_t i = 0; i < record->slot_count; i++)
        if (i >= MASKED_SLOTS || record->site >> (BCI_BITS + i) & 1) visit(slots[i].ref);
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
