/* Backtraces, and the StackTraceElements that are made from them on demand.
 *
 * A backtrace is an int[] with a method and a bci for each frame. If some of those classes could be
 * unloaded, it is an Object[] of that array and their mirrors.
 */
#include "calls.h"
#include "classes.h"
#include "heap.h"

#define THROWABLE "java/lang/Throwable"
#define ELEMENT "java/lang/StackTraceElement"

enum { MAX_DEPTH = 1024 };

typedef struct {
    Class *throwable; /* while the frames that create it are still being skipped */
    bool is_past_filling, has_hidden_top;
    uint32_t depth, limit, collectable_count;
    uint32_t *words;
} Trace;

static bool creates_throwable(Trace *trace, Method *method) {
    const char *name = NAME_OF(method);
    bool is_constructor = name[0] == '<' && name[1] == 'i';
    trace->is_past_filling |= name[0] != 'f' || (method->holder != BOOT_CLASS(THROWABLE) &&
                                                 strcmp(name, "fillInStackTrace"));
    return (is_constructor || !trace->is_past_filling) &&
           is_subtype(trace->throwable, method->holder);
}

static bool add_frame(Method *method, uint32_t bci, void *context) {
    Trace *trace = context;
    if (trace->throwable && creates_throwable(trace, method)) return true;
    trace->throwable = NULL;
    /* A mark above the bci keeps a null message from blaming the frame below a hidden one. */
    if (is_hidden_frame(method)) {
        trace->has_hidden_top |= !trace->depth;
        return true;
    }
    trace->words[2 * trace->depth] = ADDRESS(method);
    trace->words[2 * trace->depth + 1] = bci | (trace->has_hidden_top && !trace->depth) << 16;
    trace->collectable_count += method->holder->is_collectable;
    return ++trace->depth < trace->limit;
}

static Ref new_backtrace(const Trace *trace) {
    Ref frames = new_array_of(journal->primitives[4], 2 * trace->depth);
    if (!frames) return 0;
    memcpy(ELEMENTS(uint32_t, frames), trace->words, trace->depth * 8);
    if (LIKELY(!trace->collectable_count)) return frames;
    Ref holder = new_array_of(BOOT_CLASS("java/lang/Object"), trace->collectable_count + 1);
    for (uint32_t i = 0, next = 1; holder && i < trace->depth; i++) {
        Class *type = RECORD(Method, trace->words[2 * i])->holder;
        if (type->is_collectable) set_element(holder, next++, type->mirror);
    }
    if (holder) set_element(holder, 0, frames);
    return holder;
}

static Ref frames_of(Ref backtrace) {
    return class_of(backtrace)->kind == CLASS_OBJECT_ARRAY ? ELEMENTS(Ref, backtrace)[0]
                                                           : backtrace;
}

void fill_in_stack_trace(Ref throwable) {
    uint32_t words[2 * MAX_DEPTH];
    Trace trace = {.throwable = class_of(throwable), .limit = MAX_DEPTH, .words = words};
    walk_frames(self, add_frame, &trace);
    Ref backtrace = new_backtrace(&trace);
    take_exception();
    SET_REF_FIELD(throwable, THROWABLE, "backtrace", backtrace);
    FIELD(int32_t, throwable, THROWABLE, "depth") = backtrace ? trace.depth : 0;
}

Method *throwing_method(Ref throwable, uint32_t *bci) {
    Ref backtrace = FIELD(Ref, throwable, THROWABLE, "backtrace");
    if (!backtrace || !array_length(frames_of(backtrace))) return NULL;
    const uint32_t *top = ELEMENTS(uint32_t, frames_of(backtrace));
    *bci = top[1];
    return top[1] >> 16 ? NULL : RECORD(Method, top[0]);
}

void print_backtrace(FILE *file, Ref throwable) {
    Ref backtrace = FIELD(Ref, throwable, THROWABLE, "backtrace");
    for (int32_t i = 0; backtrace && i < array_length(frames_of(backtrace)); i += 2) {
        const uint32_t *frame = ELEMENTS(uint32_t, frames_of(backtrace)) + i;
        const Method *method = RECORD(Method, frame[0]);
        SCOPED_TEXT name = external_name(method->holder);
        fprintf(file, "\tat %s.%s(line %d)\n", name, NAME_OF(method),
                line_number(method, (uint16_t)frame[1]));
    }
}

static Ref interned_or_null(const char *text) { return text ? intern_text(text) : 0; }

void fill_stack_trace_element(Ref element, Method *method, uint32_t bci) {
    Class *type = method->holder;
    const DetailsTable *details = class_details(type);
    const Module *module = type->package->module;
    Ref loader = loader_object(type->loader);
    SCOPED_TEXT class_name = external_name(type);
    SET_REF_FIELD(element, ELEMENT, "declaringClassObject", type->mirror);
    SET_REF_FIELD(element, ELEMENT, "declaringClass", intern_text(class_name));
    SET_REF_FIELD(element, ELEMENT, "methodName", intern_text(NAME_OF(method)));
    SET_REF_FIELD(element, ELEMENT, "moduleName", interned_or_null(module->name));
    SET_REF_FIELD(element, ELEMENT, "moduleVersion", interned_or_null(module->version));
    if (details->source_file)
        SET_REF_FIELD(element, ELEMENT, "fileName",
                      intern_text(TEXT(details, details->source_file)));
    if (loader)
        SET_REF_FIELD(element, ELEMENT, "classLoaderName",
                      FIELD(Ref, loader, "java/lang/ClassLoader", "name"));
    FIELD(int32_t, element, ELEMENT, "lineNumber") = line_number(method, bci);
}

Ref new_stack_trace_element(Method *method, uint32_t bci) {
    Class *type = BOOT_CLASS(ELEMENT);
    Ref element = initialize_class(type) ? allocate_instance(type) : 0;
    if (element) fill_stack_trace_element(element, method, bci);
    return has_exception() ? 0 : element;
}

void fill_stack_trace_elements(Ref elements, Ref backtrace) {
    Ref frames = frames_of(backtrace);
    int32_t count = MIN(array_length(elements), array_length(frames) / 2);
    for (int32_t i = 0; i < count && !has_exception(); i++)
        fill_stack_trace_element(ELEMENTS(Ref, elements)[i],
                                 RECORD(Method, ELEMENTS(uint32_t, frames)[2 * i]),
                                 (uint16_t)ELEMENTS(uint32_t, frames)[2 * i + 1]);
}

Ref thread_stack_trace(Ref thread_object, int32_t max_depth) {
    uint32_t words[2 * MAX_DEPTH];
    Trace trace = {.limit = max_depth < 0 ? MAX_DEPTH : MIN(max_depth, MAX_DEPTH), .words = words};
    stop_world();
    Thread *thread = thread_of(thread_object);
    if (thread && trace.limit) walk_frames(thread, add_frame, &trace);
    resume_world();
    Ref elements = thread ? new_array_of(BOOT_CLASS(ELEMENT), trace.depth) : 0;
    for (uint32_t i = 0; elements && i < trace.depth; i++) {
        Ref element =
            new_stack_trace_element(RECORD(Method, words[2 * i]), (uint16_t)words[2 * i + 1]);
        if (!element) return 0;
        set_element(elements, i, element);
    }
    return elements;
}
