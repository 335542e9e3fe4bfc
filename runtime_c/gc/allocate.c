/* Allocation, and the policy of when to collect and how large the generations may grow. */
#include "blocks.h"
#include "calls.h"
#include "events/events.h"

enum {
    SMALLEST_NURSERY = 4 << 20,
    LARGEST_NURSERY = 128 << 20,
    NANOS_TO_EARN_A_MEGABYTE = 1500000,
    SMALLEST_OLD_LIMIT = 32 << 20,
    FIRST_BUFFER_SIZE = 1024, /* so that thousands of quiet threads do not hold a block each */
    ZEROING_STEP = 2048,
    STRESS_FULL_INTERVAL = 64,
};

typedef struct {
    char *top, *end;
} Region;

/* Held without polling. It guards these and the blocks. */
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static Region shared_eden, immobile;
static size_t nursery_size, allocated_young, old_limit;
static uint64_t collection_count, stress_count;
static int64_t last_collection_end;
static bool may_collect;

void heap_create(void) {
    size_t limit = options.max_heap ? options.max_heap : default_heap_size();
    size_t largest = (ADDRESSABLE - HEAP_START) / 8 * 7;
    if (options.max_heap > largest) fatal("the largest heap is -Xmx%zum", largest >> 20);
    blocks_create(ALIGN_UP(MIN(MAX(limit, options.initial_heap), largest), 1 << 20));
    nursery_size = MIN(SMALLEST_NURSERY, heap.limit / 4);
    old_limit = MAX(SMALLEST_OLD_LIMIT, options.initial_heap);
}

void enable_collection(void) {
    prepare_references();
    last_collection_end = monotonic_nanos();
    may_collect = true;
}

size_t heap_max_size(void) { return heap.limit; }
size_t heap_used_size(void) { return MIN(heap.used, heap.limit); }
size_t heap_committed_size(void) {
    size_t touched = (size_t)(heap.high_water - FIRST_BLOCK) * BLOCK_SIZE;
    return MIN(MAX(MAX(touched, nursery_size), options.initial_heap), heap.limit);
}

/* A small nursery stays in the CPU's cache; a large one lets more objects die first. Touching new
 * memory takes time too, so it grows only once collections have cost several times as much. */
static void resize_nursery(int64_t pause, int64_t interval) {
    static int64_t excess_nanos;
    size_t largest = MIN(LARGEST_NURSERY, heap.limit / 4);
    excess_nanos = MAX(excess_nanos + pause - interval / 40, 0);
    if (excess_nanos > (int64_t)(nursery_size >> 20) * NANOS_TO_EARN_A_MEGABYTE) {
        nursery_size = MIN(nursery_size * 2, largest);
        excess_nanos = 0;
    } else if (pause * 400 < interval) {
        nursery_size = MIN(MAX(nursery_size / 4 * 3, SMALLEST_NURSERY), largest);
    }
}

void retire_buffer(Thread *thread) {
    ThreadState *state = &thread->state;
    if (state->allocation_end)
        memset((char *)state->allocation_end, 0, thread->buffer_end - state->allocation_end);
    thread->allocated_bytes -= thread->buffer_end - state->allocation_top;
    state->allocation_top = state->allocation_end = thread->buffer_end = 0;
}

/* Returns the size of the old generation. */
static size_t run_collection(Collection kind) {
    int64_t start = monotonic_nanos();
    size_t before = heap.used;
    self->is_collecting = true;
    bool is_full = kind != COLLECT_YOUNG;
    for (Thread *thread = all_threads; thread; thread = thread->next) {
        retire_buffer(thread);
        thread->buffer_size /= 2;
    }
    shared_eden = (Region){0};
    size_t young_bytes = collect(kind, nursery_size / 2);
    if (immobile.top && heap.blocks[block_of(ref_at(immobile.end - 1))].kind != BLOCK_IMMOBILE)
        immobile = (Region){0};
    int64_t end = monotonic_nanos();
    if (is_full) {
        old_limit =
            MAX(MAX(SMALLEST_OLD_LIMIT, options.initial_heap), heap.used * 2 + nursery_size);
        release_free_blocks(2 * (old_limit + nursery_size));
    } else {
        resize_nursery(end - start, end - last_collection_end);
    }
    size_t copied = heap.used - MIN(before - allocated_young, heap.used);
    expect_heap_size(heap.used + nursery_size + copied);
    self->is_collecting = false;
    event_collection((CollectionEvent){is_full, start, end, before});
    allocated_young = 0;
    collection_count++;
    last_collection_end = end;
    return heap.used - young_bytes;
}

static void collect_now(Collection kind) {
    stop_world();
    run_collection(kind);
    resume_world();
}

void collect_everything(void) { collect_now(COLLECT_ALL); }

static bool fits(size_t size) { return heap.used + size <= heap.limit; }

/* Ever harder collections, until there is room to work in. The world is stopped. */
static void make_room(size_t size) {
    size_t wanted = size + heap.limit / 32;
    if (run_collection(COLLECT_YOUNG) > old_limit || !fits(wanted)) run_collection(COLLECT_ALL);
    if (!fits(wanted)) run_collection(COLLECT_AND_COMPACT);
    if (!fits(wanted)) run_collection(COLLECT_DESPERATELY);
}

typedef enum { WANT_BUFFER, WANT_LARGE, WANT_IMMOBILE } Want;

/* Memory, zeroed unless it is a whole block for a buffer; or null if a collection is due. */
static char *take(Want want, size_t size, bool has_collected) {
    Region *region = want == WANT_IMMOBILE ? &immobile : &shared_eden;
    bool is_alone = want == WANT_LARGE || size >= LARGE_OBJECT_SIZE;
    size_t charge = is_alone ? size : BLOCK_SIZE;
    uint32_t block = 0;
    char *memory = NULL;
    pthread_mutex_lock(&blocks_lock);
    if (is_alone || size > (size_t)(region->end - region->top)) {
        bool is_due = may_collect && !has_collected && allocated_young >= nursery_size;
        BlockKind kind = want == WANT_BUFFER ? BLOCK_SMALL
                         : is_alone          ? BLOCK_LARGE
                                             : BLOCK_IMMOBILE;
        if (!is_due && fits(charge))
            block = take_blocks(kind, charge, want == WANT_IMMOBILE ? HAS_STARTS : YOUNG);
        if (block) allocated_young += charge;
        if (block && is_alone) memory = block_start(block);
        if (block && !is_alone) {
            zero_blocks(block, BLOCK_SIZE);
            *region = (Region){block_start(block), block_start(block) + BLOCK_SIZE};
        }
    }
    if (!is_alone && size <= (size_t)(region->end - region->top)) {
        memory = region->top;
        region->top += size;
        if (want == WANT_IMMOBILE) set_bit(heap.starts, ref_at(memory));
    }
    pthread_mutex_unlock(&blocks_lock);
    if (block && is_alone && want != WANT_BUFFER) zero_blocks(block, size);
    return memory;
}

/* Takes from the room beyond the limit, and leaves none of it to others. The world is stopped. */
static char *overdraw(Want want, size_t size) {
    size_t limit = heap.limit;
    heap.limit = heap.used + size + BLOCK_SIZE;
    char *memory = take(want, size, true);
    heap.limit = limit;
    shared_eden = (Region){0};
    return memory;
}

static char *take_or_collect(Want want, size_t size) {
    for (;;) {
        uint64_t seen = collection_count;
        char *memory = take(want, size, false);
        if (memory || !may_collect) return memory;
        stop_world();
        bool is_first = seen == collection_count;
        if (is_first) {
            make_room(size <= heap.limit ? size : 0);
            /* With next to nothing free, the program would only crawl from one collection to the
             * next. What is left is for whoever handles the error. */
            if (fits(size + heap.limit / 128)) memory = take(want, size, true);
            if (!memory && self->may_overdraw) memory = overdraw(want, size);
        }
        resume_world();
        if (is_first) return memory;
    }
}

static Ref finish_object(char *memory, Class *type) {
    if (!memory) {
        throw_out_of_memory("Java heap space");
        return 0;
    }
    *(uint32_t *)memory = ADDRESS(type);
    return ref_at(memory);
}

static void stress_collector(void) {
    uint64_t count = __atomic_add_fetch(&stress_count, 1, __ATOMIC_RELAXED);
    if (count % options.gc_stress) return;
    count /= options.gc_stress;
    collect_now(count % STRESS_FULL_INTERVAL ? COLLECT_YOUNG : COLLECT_AND_COMPACT);
}

/* A buffer is zeroed a little at a time, so that this does not empty the CPU's cache, and what
 * comes next is fetched while the program runs. */
static char *extend_buffer(size_t size) {
    ThreadState *state = &self->state;
    char *memory = (char *)state->allocation_top, *zeroed = (char *)state->allocation_end;
    if (state->allocation_top + size > self->buffer_end) return NULL;
    state->allocation_top += size;
    state->allocation_end =
        MIN(ALIGN_UP(state->allocation_top + ZEROING_STEP / 2, ZEROING_STEP), self->buffer_end);
    memset(zeroed, 0, (char *)state->allocation_end - zeroed);
    for (size_t offset = 0; offset < ZEROING_STEP; offset += 64)
        __builtin_prefetch((char *)state->allocation_end + offset, 1, 2);
    return memory;
}

static char *start_buffer(size_t size) {
    retire_buffer(self);
    /* Under stress a buffer holds one object, so that compiled code comes here every time. */
    self->buffer_size = MIN(MAX(self->buffer_size * 2, FIRST_BUFFER_SIZE), BLOCK_SIZE);
    size_t wanted = options.gc_stress || self->may_overdraw ? size : MAX(size, self->buffer_size);
    if (wanted >= LARGE_OBJECT_SIZE) wanted = BLOCK_SIZE;
    uintptr_t buffer = (uintptr_t)take_or_collect(WANT_BUFFER, wanted);
    if (!buffer) return NULL;
    self->allocated_bytes += wanted;
    self->state.allocation_top = self->state.allocation_end = buffer;
    self->buffer_end = buffer + wanted;
    return extend_buffer(size);
}

static __attribute__((noinline)) Ref allocate_slowly(Class *type, size_t size) {
    if (options.gc_stress && may_collect) stress_collector();
    if (size >= LARGE_OBJECT_SIZE) {
        self->allocated_bytes += size;
        return finish_object(take_or_collect(WANT_LARGE, size), type);
    }
    char *memory = extend_buffer(size);
    return finish_object(memory ? memory : start_buffer(size), type);
}

Ref heap_allocate(Class *type, size_t size) {
    ThreadState *state = &self->state;
    char *memory = (char *)state->allocation_top;
    if (UNLIKELY(state->allocation_top + size > state->allocation_end || size >= LARGE_OBJECT_SIZE))
        return allocate_slowly(type, size);
    state->allocation_top += size;
    *(uint32_t *)memory = ADDRESS(type);
    return ref_at(memory);
}

Ref heap_allocate_immobile(Class *type, size_t size) {
    return finish_object(take_or_collect(WANT_IMMOBILE, size), type);
}
