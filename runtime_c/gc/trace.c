/* One collection: condemn blocks, copy or mark what is reachable, and free the rest. */
#include "blocks.h"

enum {
    MANY_SURVIVORS = 1 << 20,
    FORWARDED = 1,
    DELAY = 8,
    CARD_SIZE = 1 << CARD_SHIFT,
    CARDS_PER_BLOCK = BLOCK_SIZE / CARD_SIZE
};

typedef struct {
    char *top, *end;
    uint8_t flags;
} CopySpace;

static CopySpace survivors = {.flags = YOUNG | AGED}, old = {.flags = HAS_STARTS};
static size_t survivor_bytes, survivor_room, eden_bytes;
static size_t live_bytes[2];       /* found in eden, and in survivor blocks */
static bool is_mostly_live;        /* eden was last time, so its blocks become old as they are */
static uint32_t promoting_at_once; /* for so many more collections */
static bool is_full;
static Vector reached; /* objects whose fields are still to be traced */

static void mark_in_place(Ref object) {
    uint32_t block = block_of(object);
    set_bit(heap.marks, object);
    heap.flags[block] |= HAS_MARKS;
    if (class_of(object)->kind != CLASS_PRIMITIVE_ARRAY) vector_push(&reached, object);
    heap.blocks[block].live_bytes += MIN(object_size(object), BLOCK_SIZE);
}

void pin(Ref object) {
    if (heap.flags[block_of(object)] & CONDEMNED && !test_bit(heap.marks, object))
        mark_in_place(object);
}

static void close_space(CopySpace *space) {
    if (space->top) memset(space->top, 0, space->end - space->top);
    space->top = space->end = NULL;
}

static __attribute__((noinline)) bool refill(CopySpace *space) {
    close_space(space);
    uint32_t block = take_blocks(BLOCK_SMALL, BLOCK_SIZE, space->flags);
    if (!block) return false;
    space->top = block_start(block);
    space->end = space->top + BLOCK_SIZE;
    if (space == &survivors) survivor_bytes += BLOCK_SIZE;
    return true;
}

static inline __attribute__((always_inline)) Ref evacuate(Ref object, uint8_t flags) {
    size_t size = object_size(object);
    bool stays_young = !(flags & AGED) && survivor_bytes < survivor_room;
    CopySpace *space = stays_young ? &survivors : &old;
    if (UNLIKELY(size > (size_t)(space->end - space->top)) && !refill(space)) {
        mark_in_place(object);
        return object;
    }
    uint64_t *from = (uint64_t *)address_of(object), *to = (uint64_t *)space->top;
    space->top += size;
    if (size > 64) {
        memcpy(to, from, size);
    } else {
        /* The empty asm keeps this from becoming a call of memcpy. */
        for (size_t i = 0; i < size / 8; i++) {
            to[i] = from[i];
            __asm__("");
        }
    }
    Ref copy = ref_at(to);
    from[0] = (uint64_t)copy << 32 | FORWARDED;
    if (!stays_young) set_bit(heap.starts, copy);
    live_bytes[(flags & AGED) != 0] += size;
    if (class_of(copy)->kind != CLASS_PRIMITIVE_ARRAY) vector_push(&reached, copy);
    return copy;
}

/* Where a condemned object is now, if it has been reached; else 0. */
static inline Ref reached_as(Ref object, uint8_t flags) {
    if (flags & HAS_MARKS && test_bit(heap.marks, object)) return object;
    if (!(flags & EVACUATED)) return 0;
    uint64_t header = AT(uint64_t, object, 0);
    return header & FORWARDED ? header >> 32 : 0;
}

static inline __attribute__((always_inline)) Ref trace(Ref *place) {
    Ref object = *place;
    uint8_t flags = heap.flags[block_of(object)];
    if (!(flags & CONDEMNED)) return object;
    Ref moved = reached_as(object, flags);
    if (moved) return *place = moved;
    if (flags & EVACUATED) return *place = evacuate(object, flags);
    mark_in_place(object);
    return object;
}

static inline __attribute__((always_inline)) void trace_in_heap(Ref *place) {
    if (heap.flags[block_of(trace(place))] & YOUNG) mark_card(place);
}

void trace_root(Ref *place) { trace(place); }
void trace_field(Ref *place) { trace_in_heap(place); }

bool update_if_live(Ref *place) {
    uint8_t flags = heap.flags[block_of(*place)];
    if (!(flags & CONDEMNED)) return true;
    Ref moved = reached_as(*place, flags);
    if (moved) *place = moved;
    return moved;
}

/* A place waits here for a few others, while its object is fetched into the CPU's cache. */
static Ref *delayed[DELAY];
static uint32_t next_delayed;

static inline __attribute__((always_inline)) void trace_soon(Ref *place) {
    uint8_t flags = heap.flags[block_of(*place)];
    if (!(flags & CONDEMNED)) {
        if (flags & YOUNG) mark_card(place);
        return;
    }
    __builtin_prefetch(address_of(*place), 1);
    Ref **slot = &delayed[next_delayed++ % DELAY], *due = *slot;
    *slot = place;
    if (due) trace_in_heap(due);
}

static void trace_range(Ref *place, Ref *end) {
    for (; place < end; place++) trace_soon(place);
}

static __attribute__((noinline)) void trace_unusual_fields(Ref object, const Class *type) {
    if (type->reference_map & 1) {
        const uint32_t *offsets = ITEMS(uint32_t, type->layout, type->layout->reference_offsets);
        for (uint32_t i = 0; i < type->layout->reference_offsets.count; i++)
            trace_field(&AT(Ref, object, offsets[i]));
    }
    if (type->kind == CLASS_MIRROR) {
        Class *mirrored = class_of_mirror(object);
        Ref *statics = &AT(Ref, object, STATICS_OFFSET);
        if (mirrored->layout)
            trace_range(statics, statics + mirrored->layout->static_reference_count);
        if (is_full) trace_class(mirrored);
    } else if (type->kind != CLASS_INSTANCE) {
        discover_reference(object);
    }
}

static inline __attribute__((always_inline)) void trace_fields(Ref object) {
    Class *type = class_of(object);
    if (UNLIKELY(type->is_collectable) && is_full) trace_root(&type->mirror);
    if (type->kind == CLASS_OBJECT_ARRAY) {
        trace_range(ELEMENTS(Ref, object), ELEMENTS(Ref, object) + array_length(object));
    } else if (type->kind != CLASS_PRIMITIVE_ARRAY) {
        Ref *words = (Ref *)address_of(object);
        for (uint64_t map = type->reference_map & ~1ull; map; map &= map - 1)
            trace_soon(words + __builtin_ctzll(map));
        if (UNLIKELY(type->kind != CLASS_INSTANCE || type->reference_map & 1))
            trace_unusual_fields(object, type);
    }
}

void trace_all_reached(void) {
    for (uint32_t idle = 0; idle < DELAY; idle++) {
        for (; reached.count; idle = 0) trace_fields(reached.items[--reached.count]);
        Ref **slot = &delayed[next_delayed++ % DELAY], *due = *slot;
        *slot = NULL;
        if (due) trace_in_heap(due);
        if (reached.count) idle = 0;
    }
}

/* A store may mark an instance's first card, so instances are traced whole. */
static void trace_part(Ref object, char *start, char *end) {
    if (class_of(object)->kind != CLASS_OBJECT_ARRAY) {
        trace_fields(object);
        return;
    }
    Ref *first = ELEMENTS(Ref, object), *last = first + array_length(object);
    trace_range(MAX(first, (Ref *)start), MIN(last, (Ref *)end));
}

static void trace_card(const Block *block, char *start) {
    char *end = start + CARD_SIZE;
    if (block->kind >= BLOCK_LARGE) {
        trace_part(ref_at(block_start(block->head)), start, end);
        return;
    }
    _Static_assert(CARD_SIZE == 64 * 8, "a card is one word of the bitmap");
    Ref first = ref_at(start), before = start_at_or_before((uintptr_t)start);
    uint64_t starts = heap.starts[first / 64];
    if (before && before < first && address_of(before) + object_size(before) > start)
        trace_part(before, start, end);
    for (; starts; starts &= starts - 1) trace_part(first + __builtin_ctzll(starts), start, end);
}

static void trace_dirty_cards(void) {
    for (uint32_t number = FIRST_BLOCK, end = heap.high_water; number < end; number++) {
        const Block *block = &heap.blocks[number];
        if (block->kind == BLOCK_FREE || heap.flags[block->head] & (YOUNG | CONDEMNED)) continue;
        uint8_t *cards = (uint8_t *)CARD_TABLE + (size_t)number * CARDS_PER_BLOCK;
        uint64_t any = 0;
        for (int i = 0; i < CARDS_PER_BLOCK / 8; i++) any |= ((uint64_t *)cards)[i];
        for (int i = 0; any && i < CARDS_PER_BLOCK; i++) {
            if (!cards[i]) continue;
            cards[i] = 0;
            trace_card(block, block_start(number) + i * CARD_SIZE);
        }
    }
}

static void condemn_blocks(Collection kind) {
    uint32_t sparse = kind >= COLLECT_AND_COMPACT ? BLOCK_SIZE * 15 / 16 : BLOCK_SIZE / 2;
    for (uint32_t number = FIRST_BLOCK; number < heap.high_water; number++) {
        Block *block = &heap.blocks[number];
        uint8_t flags = heap.flags[number];
        if (block->kind == BLOCK_FREE || block->kind == BLOCK_LARGE_TAIL) continue;
        if (!is_full && !(flags & YOUNG)) continue;
        bool is_eden = (flags & (YOUNG | AGED)) == YOUNG;
        bool stays = is_eden && is_mostly_live && kind <= COLLECT_ALL;
        if (block->kind == BLOCK_SMALL && (flags & YOUNG ? !stays : block->live_bytes < sparse))
            flags |= EVACUATED;
        if (is_eden && block->kind == BLOCK_SMALL) eden_bytes += BLOCK_SIZE;
        if (is_full || flags & AGED || (stays && block->kind == BLOCK_SMALL)) flags &= ~YOUNG;
        block->is_eden = is_eden && block->kind == BLOCK_SMALL;
        heap.flags[number] = flags | CONDEMNED;
        block->live_bytes = 0;
    }
}

/* Returns the bytes of the blocks that were kept and stay young. */
static size_t sweep_blocks(void) {
    size_t young_bytes = 0;
    for (uint32_t number = FIRST_BLOCK; number < heap.high_water; number++) {
        uint8_t flags = heap.flags[number];
        if (!(flags & CONDEMNED)) continue;
        if (!(flags & HAS_MARKS)) {
            free_blocks(number);
            continue;
        }
        if (is_full && flags & EVACUATED) charge_only_live_bytes(number);
        if (heap.blocks[number].is_eden) live_bytes[0] += heap.blocks[number].live_bytes;
        uint64_t *marks = heap.marks + (size_t)number * BITMAP_WORDS;
        memcpy(heap.starts + (size_t)number * BITMAP_WORDS, marks, BITMAP_WORDS * 8);
        memset(marks, 0, BITMAP_WORDS * 8);
        heap.flags[number] = HAS_STARTS | (flags & YOUNG ? YOUNG | AGED : 0);
        if (flags & YOUNG) young_bytes += heap.blocks[number].charged;
    }
    return young_bytes;
}

size_t collect(Collection kind, size_t survivor_limit) {
    is_full = kind != COLLECT_YOUNG;
    size_t earlier_survivors = survivor_bytes;
    survivor_bytes = eden_bytes = live_bytes[0] = live_bytes[1] = 0;
    survivor_room = is_full || promoting_at_once ? 0 : survivor_limit;
    if (is_full) close_space(&old);
    condemn_blocks(kind);
    prepare_roots(kind);
    pthread_mutex_lock(&metadata_lock);
    start_references(kind);
    if (!is_full) trace_dirty_cards();
    trace_roots(kind);
    trace_all_reached();
    process_references();
    sweep_roots(kind);
    pthread_mutex_unlock(&metadata_lock);
    close_space(&survivors);
    /* While most of what survives once does so twice, the first copy is wasted. */
    if (promoting_at_once) promoting_at_once--;
    if (earlier_survivors > MANY_SURVIVORS && live_bytes[1] > earlier_survivors / 2)
        promoting_at_once = 6;
    size_t young_bytes = survivor_bytes + sweep_blocks();
    if (!is_full) is_mostly_live = live_bytes[0] > eden_bytes / 2;
    return young_bytes;
}
