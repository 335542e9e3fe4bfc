/* While the heap grows, a second CPU has the system clear the pages that are about to be used. */
#include <semaphore.h>

#include "blocks.h"
#include "calls.h"

enum { LEAST_GROWTH = 4 * HUGE_PAGE };

static uintptr_t wanted_end; /* written while the world is stopped; atomic */
static sem_t has_work;

/* The page after that of the highest block, which the program is about to touch itself. */
static uintptr_t first_untouched(void) {
    return ALIGN_UP((uintptr_t)block_start(LOAD_ACQUIRE(heap.high_water)), HUGE_PAGE) + HUGE_PAGE;
}

static void touch_pages(void) {
    for (uintptr_t page = 0;;) {
        page = MAX(page, first_untouched());
        if (page + HUGE_PAGE > LOAD_ACQUIRE(wanted_end)) {
            sem_wait(&has_work);
        } else {
            populate((void *)page, HUGE_PAGE);
            page += HUGE_PAGE;
        }
    }
}

void expect_heap_size(size_t size) {
    uintptr_t end = HEAP_START + MIN(size, heap.limit);
    if (end < MAX(first_untouched() + LEAST_GROWTH, wanted_end)) return;
    if (!wanted_end && machine_processors() > 1) {
        sem_init(&has_work, 0, 0);
        try_run_on_new_stack(touch_pages, 0);
    }
    STORE_RELEASE(wanted_end, end);
    sem_post(&has_work);
}
