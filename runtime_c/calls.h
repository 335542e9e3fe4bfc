/* Calling Java, calling Python, and walking the stack. */
#pragma once
#include "threads.h"

/* Runs exactly this method, with the receiver first. It does not initialise the class. */
Value call_method(Method *method, const Value *arguments);
/* Selects by the receiver's class, after checking it. */
Value call_virtual(Method *resolved, const Value *arguments);
/* Initialises the class, then calls. */
Value call_static(Method *method, const Value *arguments);
/* Initialises, allocates and constructs. The arguments leave out the receiver. 0 after a throw. */
Ref construct(Method *constructor, const Value *arguments);
#define ARGUMENTS(...) ((const Value[]){__VA_ARGS__})

void throw_not_implemented(Ref receiver, uint32_t interface);

Result run_method(Method *method, const Value *arguments);

/* Decides how a method without compiled code runs. */
void bind_method(Method *method);

/* Finds a native method's library function if need be, and calls it. */
Value call_jni_method(Method *method, const Value *arguments);
extern const void *const jni_function_table;

/* The table for a key: from this run, from the cache, or else from Python. */
const Answer *find_answer(Key key);
const Answer *ask(Key key, PythonRequest request);
/* Throws the answer's error, if it has one. */
bool answer_is_good(const Answer *answer);

/* The translated frames under one call of `interpret`. While the innermost is in a call they cannot
 * change, so a stack walk leaves a copy for the next. */
typedef struct PythonRun {
    bool is_calling;
    const void *outer_frame; /* CPython's frame when the run began, if there is a profile */
    uint32_t *frames;        /* as in PythonFrames, up to the zeros; malloc'd */
} PythonRun;

uint64_t enter_python(PythonRequest *request);
Value interpret(Method *method, const Value *arguments, uint32_t entry);
PythonFrames *python_frames_of(const Thread *thread, bool with_references, uint32_t most);

/* Calls `visit` for each Java frame, innermost first, until it returns false. Hidden frames are
 * included; a native method's bci is 0. `visit` must not poll or allocate in the heap. The thread
 * is the current one, or the world is stopped. */
typedef bool (*FrameVisitor)(Method *method, uint32_t bci, void *context);
void walk_frames(Thread *thread, FrameVisitor visit, void *context);

/* The same for the current thread in a signal handler, wherever the signal stopped it. What it
 * reads may be half written, so it may fault or pass an address that is no Method's. */
enum { NATIVE_TIER = TIER_OPTIMIZED + 1 };
typedef struct {
    uint32_t method, code; /* the latter only if it is optimised */
    uint32_t bci;
    uint16_t tier, is_inlined;
} SampledFrame;
typedef bool (*SampleVisitor)(SampledFrame frame, void *context);
void walk_interrupted_frames(const void *signal_context, SampleVisitor visit, void *context);
static inline bool is_runtime_code(const void *address) {
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    extern const char etext[] __attribute__((visibility("hidden")));
    return (const char *)address >= __ehdr_start && (const char *)address < etext;
}

/* Its share of that, for one run of translated frames. It moves the cursor past them. */
const void *current_python_frame(void);
bool walk_python_frames(const void **cursor, const PythonRun *run, SampleVisitor visit,
                        void *context);
bool is_interpreting(void); /* rather than parsing, verifying or translating */

/* Calls `visit` for each word that may point into the heap. The world is stopped. */
void scan_stack(Thread *thread, void (*visit)(uintptr_t word));

/* Frames that stack traces leave out: @Hidden methods and those of hidden classes. */
static inline bool is_hidden_frame(const Method *method) {
    return method->info->flags & MEMBER_HIDDEN || method->holder->is_hidden;
}

/* The class of the nth frame, leaving out reflection and method handles. Null if there is none. */
Class *caller_class(uint32_t skipped);

Ref new_stack_trace_element(Method *method, uint32_t bci);
void fill_stack_trace_element(Ref element, Method *method, uint32_t bci);
void fill_stack_trace_elements(Ref elements, Ref backtrace);
/* Where a throwable was made; null if that is not known. */
Method *throwing_method(Ref throwable, uint32_t *bci);
/* A StackTraceElement[] for a java.lang.Thread, or 0 if it is not alive. */
Ref thread_stack_trace(Ref thread_object, int32_t max_depth);

/* Sets up memory and signals. An attached thread then boots the JDK. */
void vm_create(const Options *given);
void boot_jdk(void);

/* Runs what --stats asks for and ends the process. */
_Noreturn void vm_exit(int status);
/* Runs the shutdown hooks first. The thread is attached, and has no java.lang.Thread. */
_Noreturn void shut_down(int status);

void install_signal_handlers(void);
void start_signal_thread(void);

/* Looks for memory and processor limits in the machine and its control group. */
uint64_t default_heap_size(void);
/* Lifts the limit of open files as HotSpot does, and holds one for importing the front end. */
void prepare_files(void);
void release_spare_file(void);
int32_t machine_processors(void);
bool machine_is_container(void);

/* The boot loader's sources. `read_boot_class` returns null without throwing if it finds none. */
Class *read_boot_class(const char *name);
void *open_jdk_library(const char *name); /* "java", "zip" */
