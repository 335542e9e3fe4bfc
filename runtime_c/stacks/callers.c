/* Who called a caller-sensitive method. */
#include "calls.h"
#include "classes.h"

static bool is_reflection_frame(const Method *method) {
    const Class *holder = method->holder;
    if (holder->loader != &boot_loader) return false;
    if (!strncmp(holder->name, "java/lang/invoke/", 17))
        return method->info->flags & MEMBER_HIDDEN ||
               !strncmp(holder->name + 17, "LambdaForm$", 11);
    if (!strcmp(holder->name, "java/lang/reflect/Method"))
        return !strcmp(NAME_OF(method), "invoke");
    return !strncmp(holder->name, "jdk/internal/reflect/DirectMethodHandleAccessor", 47);
}

typedef struct {
    uint32_t skipped;
    Class *found;
} CallerSearch;

static bool find_caller(Method *method, uint32_t bci, void *context) {
    (void)bci;
    CallerSearch *search = context;
    if (search->skipped)
        search->skipped--;
    else if (!is_reflection_frame(method))
        search->found = method->holder;
    return !search->found;
}

Class *caller_class(uint32_t skipped) {
    CallerSearch search = {skipped, NULL};
    walk_frames(self, find_caller, &search);
    return search.found;
}
