/* Reads CPython's frames. A signal handler does so for its own thread without the GIL, as CPython's
 * faulthandler does, to tell which methods are being interpreted. */
#define Py_BUILD_CORE
#include <Python.h>
#define FRAME_SUSPENDED PYTHON_FRAME_SUSPENDED /* the runtime has one too */
#include <internal/pycore_frame.h>
#undef FRAME_SUSPENDED

#include "calls.h"

const void *current_python_frame(void) {
    PyThreadState *state = PyGILState_GetThisThreadState();
#if PY_VERSION_HEX >= 0x030d0000
    return state ? state->current_frame : NULL;
#else
    return state ? state->cframe->current_frame : NULL;
#endif
}

static PyCodeObject *code_of(const _PyInterpreterFrame *frame) {
#if PY_VERSION_HEX >= 0x030d0000
    PyObject *code = frame->f_executable;
#else
    PyObject *code = (PyObject *)frame->f_code;
#endif
#if PY_VERSION_HEX >= 0x030c0000
    if (frame->owner == FRAME_OWNED_BY_CSTACK) return NULL;
#endif
    return code && PyCode_Check(code) ? (PyCodeObject *)code : NULL;
}

/* A translated function's last constant is words: its Method, and then the bci of each line. */
static PyObject *line_table_of(PyCodeObject *code) {
    if (!code || PyUnicode_CompareWithASCIIString(code->co_name, "run")) return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(code->co_consts);
    PyObject *last = count ? PyTuple_GET_ITEM(code->co_consts, count - 1) : NULL;
    return last && PyBytes_CheckExact(last) ? last : NULL;
}

static bool belongs_to_interpreter(const PyFrameObject *frame) {
    PyCodeObject *code = code_of(frame->f_frame);
    return line_table_of(code) || !PyUnicode_CompareWithASCIIString(code->co_name, "run_method");
}

/* The thread may be running the front end, where a generator's frame forgets its caller when it
 * yields. So the GIL is held until those frames are passed, and no finaliser may give it up. */
void append_stopped_frame(uint64_t thread, uint64_t list) {
    PyGILState_STATE gil = PyGILState_Ensure();
    bool was_collecting = PyGC_Disable();
    PyFrameObject *frame = PyThreadState_GetFrame(((Thread *)thread)->python_state);
    while (frame && !belongs_to_interpreter(frame)) Py_SETREF(frame, PyFrame_GetBack(frame));
    if (!frame || PyList_Append((PyObject *)list, (PyObject *)frame))
        fatal("cannot list a thread's interpreted frames");
    Py_DECREF(frame);
    if (was_collecting) PyGC_Enable();
    PyGILState_Release(gil);
}

bool walk_python_frames(const void **cursor, const PythonRun *run, SampleVisitor visit,
                        void *context) {
    enum { MOST_STEPS = 1 << 14 };
    _PyInterpreterFrame *frame = (_PyInterpreterFrame *)*cursor;
    for (int steps = 0; frame && frame != run->outer_frame; frame = frame->previous) {
        if (++steps > MOST_STEPS) return false;
        PyCodeObject *code = code_of(frame);
        PyObject *table = line_table_of(code);
        if (!table) continue;
        const int32_t *words = (const int32_t *)PyBytes_AS_STRING(table);
        int offset = _PyInterpreterFrame_LASTI(frame) * (int)sizeof(_Py_CODEUNIT);
        int line = offset < Py_SIZE(code) * 2 ? PyCode_Addr2Line(code, offset) : 0;
        int32_t bci = line > 0 && line < PyBytes_GET_SIZE(table) / 4 ? words[line] : 0;
        if (bci >= 0 && !visit((SampledFrame){words[0], .bci = bci}, context)) return false;
    }
    *cursor = frame;
    return true;
}

/* Translated code calls small helpers, while the front end goes deep. */
bool is_interpreting(void) {
    enum { HELPER_DEPTH = 2 };
    if (!self->in_java) return false;
    const _PyInterpreterFrame *frame = current_python_frame();
    /* A frame that CPython is still linking may lead in a circle. Each call has two at most. */
    for (int depth = 0, steps = 0; frame && depth < HELPER_DEPTH && steps < 2 * HELPER_DEPTH;
         steps++) {
        if (line_table_of(code_of(frame))) return true;
        depth += code_of(frame) != NULL;
        frame = frame->previous;
    }
    return false;
}
