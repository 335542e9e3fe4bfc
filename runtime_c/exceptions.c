/* Throwing from the runtime. */
#include <stdarg.h>
#include <unistd.h>

#include "calls.h"
#include "classes.h"
#include "heap.h"

#define THROWABLE "java/lang/Throwable"

enum { WIPED_STACK_SIZE = 64 << 10 };

Class *out_of_memory_class;
static Ref spare_out_of_memory; /* for when not even an error fits */

void throw_object(Ref exception) {
    self->state.exception = exception;
    forget_unwound_frames(exception);
}

uint32_t has_exception(void) { return self->state.exception != 0; }

Ref take_exception(void) {
    Ref exception = self->state.exception;
    self->state.exception = 0;
    return exception;
}

bool exception_is(const char *class_name) {
    Ref exception = take_exception();
    if (!exception) return false;
    Class *type = find_loaded_class(&boot_loader, class_name);
    throw_object(exception);
    return type && is_subtype(class_of(exception), type);
}

void throw_with_cause(const char *class_name, const char *message, Ref cause) {
    if (is_resolving_quietly) return;
    if (!spare_out_of_memory) fatal("the JDK cannot start: %s: %s", class_name, message);
    take_exception();
    Class *type = load_class(&boot_loader, class_name);
    Ref text = type ? new_string(message) : 0;
    if (has_exception()) return;
    Method *constructor = declared_method(type, "<init>", "(Ljava/lang/String;)V");
    if (!constructor || !message) constructor = declared_method(type, "<init>", "()V");
    Ref exception = construct(constructor, ARGUMENTS(ref_value(text)));
    if (!exception) return;
    if (cause) SET_REF_FIELD(exception, THROWABLE, "cause", cause);
    throw_object(exception);
}

void throw_new(const char *class_name, const char *format, ...) {
    if (is_resolving_quietly) return;
    SCOPED_TEXT message = FORMATTED(format);
    throw_with_cause(class_name, message, 0);
}

void throw_null_pointer(void) { throw_with_cause("java/lang/NullPointerException", NULL, 0); }

void throw_division_by_zero(void) {
    throw_with_cause("java/lang/ArithmeticException", "/ by zero", 0);
}

void throw_bad_index(int32_t index, int32_t length) {
    throw_new("java/lang/ArrayIndexOutOfBoundsException", "Index %d out of bounds for length %d",
              index, length);
}

/* Runs no Java code, for which there may be neither stack nor heap. */
static Ref new_error(Class *type, const char *message) {
    Ref error = allocate_instance(type);
    Ref text = error ? new_string(message) : 0;
    if (has_exception()) return 0;
    SET_REF_FIELD(error, THROWABLE, "detailMessage", text);
    SET_REF_FIELD(error, THROWABLE, "cause", error);
    SET_REF_FIELD(error, THROWABLE, "stackTrace", STATIC_FIELD(Ref, THROWABLE, "UNASSIGNED_STACK"));
    SET_REF_FIELD(error, THROWABLE, "suppressedExceptions",
                  STATIC_FIELD(Ref, THROWABLE, "SUPPRESSED_SENTINEL"));
    fill_in_stack_trace(error);
    return error;
}

void throw_stack_overflow(void) {
    take_exception();
    Ref error = new_error(BOOT_CLASS("java/lang/StackOverflowError"), NULL);
    if (error) throw_object(error);
}

void throw_out_of_memory(const char *message) {
    if (!spare_out_of_memory) fatal("the heap is too small to start the JDK");
    if (options.exit_on_out_of_memory) {
        dprintf(STDOUT_FILENO, "Terminating due to java.lang.OutOfMemoryError: %s\n", message);
        vm_exit(3);
    }
    Ref error = 0;
    if (!self->is_out_of_memory) {
        self->is_out_of_memory = true;
        take_exception();
        error = new_error(out_of_memory_class, message);
        self->is_out_of_memory = false;
    }
    throw_object(error ? error : spare_out_of_memory);
}

__attribute__((noinline)) void wipe_dead_stack(void) {
    uintptr_t room = (uintptr_t)__builtin_frame_address(0) - self->stack_end;
    char dead[MIN(room / 2, WIPED_STACK_SIZE)];
    explicit_bzero(dead, sizeof dead);
}

void prepare_exceptions(void) {
    out_of_memory_class = BOOT_CLASS("java/lang/OutOfMemoryError");
    initialize_class(out_of_memory_class);
    initialize_class(BOOT_CLASS("java/lang/StackOverflowError"));
    add_root(&spare_out_of_memory);
    Ref spare = new_error(out_of_memory_class, "Java heap space");
    /* Nulls make a throwable immutable, as one that is shared must be. */
    SET_REF_FIELD(spare, THROWABLE, "cause", 0);
    SET_REF_FIELD(spare, THROWABLE, "suppressedExceptions", 0);
    SET_REF_FIELD(spare, THROWABLE, "stackTrace", 0);
    SET_REF_FIELD(spare, THROWABLE, "backtrace", 0);
    spare_out_of_memory = spare;
}
