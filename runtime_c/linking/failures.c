/* The first attempt to resolve a reference that finishes decides for all (JVMS 5.4.3): with its
 * result, or with a LinkageError that each later attempt throws again. Other exceptions, such as a
 * stack overflow, decide nothing. The metadata lock orders a success and a failure that race. */
#include "calls.h"
#include "heap.h"
#include "resolution.h"

/* A class's list is written under the metadata lock, with release, and read without it. */
typedef struct Failure {
    struct Failure *next;
    uintptr_t what;
    Ref error; /* a root of the class */
} Failure;

static Failure *find_failure(const Class *user, uintptr_t what) {
    Failure *failure = LOAD_ACQUIRE(user->failures);
    while (failure && failure->what != what) failure = failure->next;
    return failure;
}

/* A new error of the same class, message and cause, so that it has the current stack trace. */
static void throw_again(Ref error) {
    Method *constructor = declared_method(class_of(error), "<init>", "(Ljava/lang/String;)V");
    if (!constructor) return throw_object(error);
    Ref message = FIELD(Ref, error, "java/lang/Throwable", "detailMessage");
    Ref cause = FIELD(Ref, error, "java/lang/Throwable", "cause");
    Ref copy = construct(constructor, ARGUMENTS(ref_value(message)));
    if (!copy) return;
    if (cause != error) SET_REF_FIELD(copy, "java/lang/Throwable", "cause", cause);
    throw_object(copy);
}

bool rethrow_failure(Class *user, uintptr_t what) {
    const Failure *failure = find_failure(user, what);
    if (UNLIKELY(failure) && !is_resolving_quietly) throw_again(failure->error);
    return failure;
}

static bool is_resolved_entry(const Class *user, uintptr_t what) {
    return what < user->table->pool.count && user->resolved[what];
}

void remember_failure(Class *user, uintptr_t what) {
    if (is_resolving_quietly || !has_exception() || !exception_is("java/lang/LinkageError")) return;
    if (find_failure(user, what)) return;
    Failure *failure = arena_allocate(sizeof *failure);
    failure->what = what;
    set_class_root(user, &failure->error, self->state.exception);

    pthread_mutex_lock(&metadata_lock);
    if (!find_failure(user, what) && !is_resolved_entry(user, what)) {
        failure->next = user->failures;
        STORE_RELEASE(user->failures, failure);
    }
    pthread_mutex_unlock(&metadata_lock);
}

uint32_t settle_entry(Class *user, uint32_t index, uint32_t result) {
    if (LIKELY(result)) {
        pthread_mutex_lock(&metadata_lock);
        if (!find_failure(user, index)) COMPARE_AND_SET(user->resolved[index], 0, result);
        pthread_mutex_unlock(&metadata_lock);
    } else {
        remember_failure(user, index);
    }
    uint32_t winner = LOAD_ACQUIRE(user->resolved[index]);
    if (result && !winner) rethrow_failure(user, index);
    if (!result && winner && !is_resolving_quietly) take_exception();
    return winner;
}
