/* jdk.internal.misc.ScopedMemoryAccess: closing a shared arena while other threads may use it.
 *
 * The session is already marked as closed, and each access checks that mark within a method of this
 * class. So the memory may be freed once every other thread has been seen outside those methods. */
#include <unistd.h>

#include "natives.h"

#define NATIVE_CLASS "jdk/internal/misc/ScopedMemoryAccess"

enum { RETRY_MICROSECONDS = 100 };

NATIVE_IGNORED(registerNatives);

typedef struct {
    const Class *accessor;
    bool is_found;
} Search;

static bool find_access(Method *method, uint32_t bci __attribute__((unused)), void *context) {
    Search *search = context;
    /* Threads that are closing arenas themselves must not wait for each other. */
    search->is_found = method->holder == search->accessor &&
                       strncmp(NAME_OF(method), "closeScope", strlen("closeScope"));
    return !search->is_found;
}

/* The threads that are within an access, out of the suspects or, given none, out of all. */
static Vector accessing_threads(const Class *accessor, const Vector *suspects) {
    Vector threads = {0};
    stop_world();
    for (Thread *thread = all_threads; thread; thread = thread->next) {
        if (thread == self || (suspects && !vector_contains(suspects, (uintptr_t)thread))) continue;
        Search search = {accessor, false};
        walk_frames(thread, find_access, &search);
        if (search.is_found) vector_push(&threads, (uintptr_t)thread);
    }
    resume_world();
    return threads;
}

NATIVE(closeScope0) {
    const Class *accessor = class_of(arguments[0].ref);
    Vector suspects = accessing_threads(accessor, NULL);
    while (suspects.count) {
        OUTSIDE_JAVA(usleep(RETRY_MICROSECONDS));
        Vector remaining = accessing_threads(accessor, &suspects);
        free(suspects.items);
        suspects = remaining;
    }
    return NO_VALUE;
}
