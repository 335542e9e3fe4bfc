/* The functions that compiled code calls, and those of them that exist only for it. */
#include <math.h>

#include "heap.h"
#include "jit.h"

static Ref new_multi_array_of(uint32_t type, uint32_t dimensions, ...) {
    int32_t lengths[dimensions];
    __builtin_va_list list;
    __builtin_va_start(list, dimensions);
    for (uint32_t i = 0; i < dimensions; i++) lengths[i] = __builtin_va_arg(list, int32_t);
    __builtin_va_end(list);
    return new_multi_array(type, dimensions, lengths);
}

/* Optimised code that cannot allocate takes a trap, and the tier below then throws. */
static Ref try_allocate(uint32_t type, int32_t length) {
    Ref object = is_array(RECORD(Class, type)) ? new_array(type, length) : new_instance(type);
    take_exception();
    return object;
}

static int32_t find_byte(Ref array, int32_t value, int32_t from, int32_t end) {
    const char *bytes = ELEMENTS(char, array);
    const char *found =
        from < end && value == (value & 0xff) ? memchr(bytes + from, value, end - from) : NULL;
    return found ? found - bytes : -1;
}

/* From `memset` on, these are what LLVM calls by itself. */
// clang-format off
#define RUNTIME_FUNCTIONS(X)                                                                       \
    X(enter_frame) X(resume_frame) X(loop_tick) X(save_trap) X(run_trap) X(check_stack) X(safepoint_poll)             \
    X(link_site) X(selected_method) X(select_method) X(throw_not_implemented) X(try_copy_array) X(try_allocate) X(clone_array) X(handle_target) X(basic_target)               \
    X(dynamic_value) X(new_instance) X(new_array) X(new_multi_array_of) X(is_instance)             \
    X(class_is_subtype) X(check_cast) X(check_store) X(monitor_enter) X(monitor_exit)              \
    X(wake_entering) X(fence_if_volatile) X(throw_null_pointer) X(throw_division_by_zero)          \
    X(throw_bad_index) X(throw_object) X(take_exception) X(mark_cards) X(identity_hash)            \
    X(constant_at) X(static_at) X(field_at) X(element_at) X(store_checked_element) X(has_exception) \
    X(new_instance_at) X(instance_of_at) X(check_cast_at) X(static_target_at) X(special_target_at) \
    X(virtual_target_at) X(primitive_array_class) \
    X(sin) X(cos) X(tan) X(exp) X(log) X(java_pow) X(monotonic_nanos) X(find_byte) \
    X(memset) X(memcpy) X(memmove) X(memcmp) X(bcmp) X(fmod) X(fmodf) X(fma) X(fmaf) X(floor)      \
    X(ceil) X(rint)
// clang-format on

#define NAME(function) #function,
#define POINTER(function) function,

const char *runtime_function_name(uint32_t number) {
    return (const char *[]){RUNTIME_FUNCTIONS(NAME) NULL}[number];
}

void *runtime_function(uint32_t number) { return (void *[]){RUNTIME_FUNCTIONS(POINTER)}[number]; }
