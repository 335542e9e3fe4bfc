/* Questions for Python, each asked at most once. */
#include "calls.h"

typedef struct {
    Key key;
    const Answer *answer;
} Answered;

static Map answers; /* under the metadata lock */

const Answer *find_answer(Key key) {
    pthread_mutex_lock(&metadata_lock);
    const Answered *found = map_get(&answers, &key, sizeof key);
    pthread_mutex_unlock(&metadata_lock);
    return found ? found->answer : NULL;
}

const Answer *ask(Key key, PythonRequest request) {
    const Answer *answer = find_answer(key);
    if (answer) return answer;
    OUTSIDE_JAVA(answer = (const Answer *)enter_python(&request));
    statistics.python_answers++;
    Answered *entry = arena_allocate(sizeof *entry);
    *entry = (Answered){key, answer};
    pthread_mutex_lock(&metadata_lock);
    map_put(&answers, &entry->key, sizeof key, entry);
    pthread_mutex_unlock(&metadata_lock);
    return answer;
}

bool answer_is_good(const Answer *answer) {
    if (answer->error_class)
        throw_new(TEXT(answer, answer->error_class), "%s", TEXT(answer, answer->error_message));
    return !answer->error_class;
}
