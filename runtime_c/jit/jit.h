/* Compiled code: asking for it, installing it, and leaving it by a trap. */
#pragma once
#include "cache.h"
#include "calls.h"
#include "classes.h"
#include "events/events.h"

/* --- tiering.c --- */

/* The best installed code for an entry, or null. With -Xcomp it is compiled first. */
Code *find_code(Method *method, uint32_t entry);

/* Runs the rest of a method from a frame's slots, in whatever code there is. It clears them. */
Value resume_method(Method *method, uint32_t entry, Value *slots);

/* Asks for code, unless that has been done. With `again`, also if it is installed. */
Code *request_code(Method *method, Tier tier, uint32_t entry, bool again);

/* Installs a table in place of code. False if something else has taken its place already. */
bool supersede_code(Code *code, const CodeTable *table);

/* Installs a copy of code again if more of its facts have come true. */
bool refresh_code(Code *code);

ThreadState *enter_frame(Frame *frame, uint32_t method, uint32_t slot_count);
ThreadState *resume_frame(Frame *frame, uint32_t method, uint32_t slot_count, Value *slots);
void *loop_tick(uint32_t count);

/* --- compiler.c --- */

/* Appends a request to the journal, and starts the worker if need be. A request for the interpreter
 * tier only says that the method has run, and should have code by the next run. */
void submit_request(Code *code);
void await_code(Code *code);

/* At exit: leaves what is still to be compiled or stored to the worker. */
void hand_over_to_worker(void);

/* --- install.c --- */

void code_space_create(void);

/* Links and copies the code. False if what it assumes does not hold. */
bool install_code(Code *code, const CodeTable *table);

/* Takes one of its steps and those that it uses. False if it fails. */
bool try_step(const Code *code, uint32_t number, uint64_t *value);

/* How many of its groups of facts do not hold now. */
uint32_t count_unready(Code *code);

extern uint32_t *code_index; /* a Code for each CODE_ALIGNMENT bytes */
enum { CODE_ALIGNMENT = 64 };
static inline bool is_compiled_code(const void *address) {
    return (uintptr_t)address - CODE_START < CODE_END - CODE_START;
}
static inline Code *code_at(const void *address) {
    return RECORD(Code, code_index[((uintptr_t)address - 1 - CODE_START) / CODE_ALIGNMENT]);
}

/* One more than the number of the Position of the call that returns there, or 0. */
uint32_t position_at(const Code *code, const void *return_address);

/* --- replacements.c, snapshot.c --- */

void read_replacements(void);
const CodeTable *replacement_of(const Method *method); /* or null */
void make_facts_true(const Code *replacement);
void note_replacement_installed(const Code *code);
bool report_unused_replacements(void); /* true if there are any */

void write_snapshot(void);

/* --- baseline.c --- */

uint32_t constant_at(uint32_t *word, uint32_t site);
void *static_at(uint32_t *word, uint32_t site);
void *field_at(uint32_t *word, uint32_t site, Ref object);
void fence_if_volatile(uint32_t *word);
void *element_at(Ref array, int32_t index);
uint32_t store_checked_element(Ref array, int32_t index, uint32_t value);
Ref new_instance_at(uint32_t *word, uint32_t site);
int32_t instance_of_at(uint32_t *word, uint32_t site, Ref object);
uint32_t check_cast_at(uint32_t *word, uint32_t site, Ref object);
const Method *static_target_at(uint32_t *word, uint32_t site);
const Method *special_target_at(uint32_t *word, uint32_t site, Ref receiver);
const Method *virtual_target_at(uint32_t *word, uint32_t site, Ref receiver);

/* --- helpers.c, traps.c, constants.c --- */

void *runtime_function(uint32_t number);
void save_trap(uint32_t number, ...);
Result run_trap(void);
void copy_constants(bool is_last);
