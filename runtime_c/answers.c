/* Questions for Python, each asked at most once. */
#include "jit/jit.h"

/* Under the metadata lock. */
static Map answers;
static Answered **last_answer = &journal->answers;

static const Answer *remember(Key key, const Answer *answer, bool is_new) {
    Answered *entry = arena_allocate(sizeof *entry);
    *entry = (Answered){key, answer, NULL};
    pthread_mutex_lock(&metadata_lock);
    map_put(&answers, &entry->key, sizeof key, entry);
    if (is_new) {
        STORE_RELEASE(*last_answer, entry);
        last_answer = &entry->next;
    }
    pthread_mutex_unlock(&metadata_lock);
    return answer;
}

const Answer *find_answer(Key key) {
    pthread_mutex_lock(&metadata_lock);
    const Answered *found = map_get(&answers, &key, sizeof key);
    pthread_mutex_unlock(&metadata_lock);
    if (found) return found->answer;
    const Answer *answer = cache_load(key, ENTRY_TABLE);
    statistics.cached_answers += answer != NULL;
    return answer && !is_in_program_image(answer) ? remember(key, answer, false) : answer;
}

const Answer *ask(Key key, PythonRequest request) {
    const Answer *answer = find_answer(key);
    if (answer) return answer;
    int64_t start = monotonic_nanos();
    OUTSIDE_JAVA(answer = (const Answer *)enter_python(&request));
    event_table_made(request.kind, start);
    return remember(key, answer, true);
}

bool answer_is_good(const Answer *answer) {
    if (answer->error_class)
        throw_new(TEXT(answer, answer->error_class), "%s", TEXT(answer, answer->error_message));
    return !answer->error_class;
}
