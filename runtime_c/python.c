/* The one way into Python, and the interpreter's ways out of it. */
#include <Python.h>
#include <errno.h>

#include "calls.h"
#include "classes.h"
#include "jit/jit.h"

/* Translated frames take no machine stack, so each is charged this much. */
enum { BYTES_PER_PYTHON_FRAME = 256 };

/* Defined by the extension's generated code: imports the front end if need be, and calls it. */
void call_python(PythonRequest *request);

/* CPython 3.12 counts nested calls from C, and gives up long before our stack does. */
static int lift_recursion_limit(int remaining) {
#if PY_VERSION_HEX >= 0x030c0000
    PyThreadState *state = self->python_state;
    if (state) {
        int before = state->c_recursion_remaining;
        state->c_recursion_remaining = remaining;
        return before;
    }
#endif
    return remaining;
}

uint64_t enter_python(PythonRequest *request) {
    statistics.python_entries++;
    bool was_in_python = self->is_in_python;
    self->is_in_python = true;
    if (UNLIKELY(!self->python_state)) {
        call_python(&(PythonRequest){.kind = GREET_THREAD});
        self->python_state = PyGILState_GetThisThreadState();
    }
    int before = lift_recursion_limit(400);
    release_spare_file();
    call_python(request);
    self->is_in_python = was_in_python;
    lift_recursion_limit(before);
    if (request->completed) return request->result;
    if (request->result == ENOMEM) fatal("out of native memory");
    abort(); /* the Java stack then follows Python's traceback */
}

Value interpret(Method *method, const Value *arguments, uint32_t entry) {
    if (entry == ENTRY_NORMAL && !check_stack()) return NO_VALUE;
    PythonRun run = {.outer_frame = current_python_frame()};
    Exit exit = {.python = &run};
    push_frame(&exit.frame, FRAME_PYTHON, NULL, 0);
    CPU_SAVE_EXIT(exit);
    intptr_t room = (intptr_t)&exit - (intptr_t)self->usable_stack_limit;
    uint32_t depth = MIN(self->state.python_depth, MAX(room, 0) / BYTES_PER_PYTHON_FRAME + 1);
    PythonRequest request = {RUN_METHOD,
                             .arguments = {(uintptr_t)method, (uintptr_t)arguments, entry, depth}};
    Value result = {.bits = enter_python(&request)};
    pop_frame(&exit.frame);
    return result;
}

PythonFrames *python_frames_of(const Thread *thread, bool with_references, uint32_t most) {
    uintptr_t other = thread == self ? 0 : (uintptr_t)thread;
    PythonRequest request = {LIST_FRAMES, .arguments = {other, with_references, most}};
    return (PythonFrames *)enter_python(&request);
}

uint32_t is_interpreted(uint32_t address) {
    Method *method = RECORD(Method, address);
    bind_method(method);
    return method->binding == BINDING_BYTECODE && !find_code(method, ENTRY_NORMAL);
}

static int64_t call_out(Method *method, uint32_t entry, uint32_t depth, const int64_t *values) {
    PythonRun *run = ((Exit *)self->state.frames)->python;
    uint32_t outer_depth = self->state.python_depth;
    self->state.python_depth = depth;
    run->is_calling = true;
    self->is_in_python = false;
    Value result = entry == ENTRY_NORMAL ? call_method(method, (const Value *)values)
                                         : resume_method(method, entry, (Value *)values);
    self->is_in_python = true;
    free(run->frames);
    *run = (PythonRun){.outer_frame = run->outer_frame};
    self->state.python_depth = outer_depth;
    return has_exception() ? PERHAPS_THROWN : result.j;
}

int64_t interpreter_invoke(uint32_t method, uint32_t depth, const int64_t *arguments) {
    return call_out(RECORD(Method, method), ENTRY_NORMAL, depth, arguments);
}

int64_t interpreter_resume(uint32_t method, uint32_t bci, uint32_t depth, const int64_t *values) {
    return call_out(RECORD(Method, method), bci, depth, values);
}
