/* Hands out and takes back blocks, and finds objects in them. */
#include "blocks.h"

#include <sys/mman.h>
#include <unistd.h>

Heap heap;

/* No block below these is free, or starts a free run worth trying before the next collection. */
static uint32_t next_single, next_run;

enum { POISON = 0xdb, HUGE_PAGE_BLOCKS = HUGE_PAGE / BLOCK_SIZE };

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

/* The sanitiser has mapped these addresses as the shadow of higher ones, which must stay unused. */
static size_t claim_addresses(size_t size) {
    size = MIN(size, ((uintptr_t)16 << 30) - HEAP_START);
    munmap((void *)HEAP_START, size);
    return size;
}
#else
#define claim_addresses(size) (size)
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

void blocks_create(size_t limit) {
    /* The room beyond the limit is for copies during a collection and for gaps between runs. */
    size_t reserved = MIN(ALIGN_UP(3 * limit + (256 << 20), 2 << 20), ADDRESSABLE - HEAP_START);
    reserved = claim_addresses(reserved);
    size_t top = HEAP_START + reserved;
    int access = PROT_READ | PROT_WRITE;
    madvise(reserve_memory(HEAP_START, reserved, access), reserved, MADV_HUGEPAGE);
    reserve_memory(CARD_TABLE, top >> CARD_SHIFT, access);
    heap = (Heap){
        .blocks = reserve_memory(0, (top >> BLOCK_SHIFT) * sizeof(Block), access),
        .flags = reserve_memory(0, ADDRESSABLE >> BLOCK_SHIFT, access),
        .starts = reserve_memory(0, top / 64, access),
        .marks = reserve_memory(0, top / 64, access),
        .end = top >> BLOCK_SHIFT,
        .high_water = FIRST_BLOCK,
        .limit = limit,
    };
    next_single = next_run = FIRST_BLOCK;
}

static bool is_resident(uintptr_t address) {
    unsigned char page;
    return !mincore((void *)(address & -(uintptr_t)getpagesize()), 1, &page) && page & 1;
}

/* Other pointers into the same stack or library will follow. A real reference that was stored over
 * half of a stale pointer leads to no memory; shunning that would drive the nursery ever higher. */
void shun(uintptr_t pointer) {
    enum { NEARBY_BLOCKS = 128 };
    uint32_t middle = block_of((Ref)pointer);
    if (middle < FIRST_BLOCK || middle >= heap.end) return;
    if (heap.blocks[middle].is_shunned || !is_resident(pointer)) return;
    uint32_t end = MIN(middle + NEARBY_BLOCKS, heap.end);
    for (uint32_t block = middle - NEARBY_BLOCKS; block < end; block++)
        heap.blocks[block].is_shunned = true;
}

static uint32_t find_run(uint32_t from, uint32_t length, bool is_choosy) {
    for (uint32_t block = from, found = 0; block < heap.end; block++) {
        bool is_usable = found || !is_choosy || !heap.blocks[block].is_shunned;
        found = heap.blocks[block].kind == BLOCK_FREE && is_usable ? found + 1 : 0;
        if (found == length) return block + 1 - length;
    }
    return 0;
}

uint32_t take_blocks(BlockKind kind, size_t size, uint8_t flags) {
    uint32_t length = ALIGN_UP(size, BLOCK_SIZE) >> BLOCK_SHIFT;
    uint32_t *next = length == 1 ? &next_single : &next_run;
    uint32_t first = find_run(*next, length, true);
    if (!first) first = find_run(FIRST_BLOCK, length, false);
    if (!first) return 0;
    *next = first + length;
    ASAN_UNPOISON_MEMORY_REGION(block_start(first), (size_t)length * BLOCK_SIZE);
    heap.high_water = MAX(heap.high_water, first + length);
    for (uint32_t block = first; block < first + length; block++) {
        heap.blocks[block].kind = block == first ? kind : BLOCK_LARGE_TAIL;
        heap.blocks[block].head = first;
    }
    heap.blocks[first].length = length;
    heap.blocks[first].live_bytes = BLOCK_SIZE;
    heap.blocks[first].charged = size;
    heap.flags[first] = flags;
    heap.used += size;
    if (!(flags & YOUNG) || kind == BLOCK_LARGE)
        memset((char *)CARD_TABLE + ((uintptr_t)block_start(first) >> CARD_SHIFT), 0,
               (size_t)length << (BLOCK_SHIFT - CARD_SHIFT));
    return first;
}

void zero_blocks(uint32_t first, size_t size) {
    for (size_t done = 0; done < size; done += BLOCK_SIZE, first++)
        if (heap.blocks[first].is_dirty)
            memset(block_start(first), 0, MIN(size - done, BLOCK_SIZE));
}

void free_blocks(uint32_t first) {
    Block *head = &heap.blocks[first];
    if (options.gc_stress) memset(block_start(first), POISON, MAX(head->charged, BLOCK_SIZE));
    ASAN_POISON_MEMORY_REGION(block_start(first), (size_t)head->length * BLOCK_SIZE);
    if (heap.flags[first] & HAS_STARTS)
        memset(heap.starts + (size_t)first * BITMAP_WORDS, 0, BITMAP_WORDS * 8);
    heap.flags[first] = 0;
    heap.used -= head->charged;
    for (uint32_t i = 0, length = head->length; i < length; i++)
        head[i] = (Block){.kind = BLOCK_FREE, .is_dirty = true, .is_shunned = head[i].is_shunned};
    next_single = MIN(next_single, first);
    next_run = MIN(next_run, first);
}

void charge_only_live_bytes(uint32_t number) {
    Block *block = &heap.blocks[number];
    heap.used -= block->charged - block->live_bytes;
    block->charged = block->live_bytes;
}

void release_free_blocks(size_t keep) {
    for (uint32_t first = FIRST_BLOCK; first < heap.high_water; first += HUGE_PAGE_BLOCKS) {
        uint32_t free = 0, dirty = 0;
        for (Block *block = heap.blocks + first; block < heap.blocks + first + HUGE_PAGE_BLOCKS;
             block++) {
            free += block->kind == BLOCK_FREE;
            dirty += block->is_dirty;
        }
        if (keep) {
            keep -= MIN(keep, (size_t)free * BLOCK_SIZE);
        } else if (free == HUGE_PAGE_BLOCKS && dirty) {
            madvise(block_start(first), (size_t)HUGE_PAGE_BLOCKS * BLOCK_SIZE, MADV_DONTNEED);
            for (uint32_t i = 0; i < HUGE_PAGE_BLOCKS; i++) heap.blocks[first + i].is_dirty = false;
        }
    }
}

/* Between the objects of a young block are only zeros. */
static void find_starts(uint32_t block) {
    Ref object = ref_at(block_start(block)), end = object + BLOCK_SIZE / 8;
    while (object < end) {
        if (class_of(object)) set_bit(heap.starts, object);
        object += class_of(object) ? object_size(object) / 8 : 1;
    }
    heap.flags[block] |= HAS_STARTS;
}

Ref start_at_or_before(uintptr_t address) {
    size_t unit = address >> REFERENCE_SHIFT, word = unit / 64;
    uint64_t bits = heap.starts[word] & (~0ull >> (63 - unit % 64));
    while (!bits && word % BITMAP_WORDS) bits = heap.starts[--word];
    return bits ? word * 64 + 63 - __builtin_clzll(bits) : 0;
}

Ref object_containing(uintptr_t address) {
    if (address < HEAP_START || address >> BLOCK_SHIFT >= heap.high_water) return 0;
    uint32_t block = address >> BLOCK_SHIFT;
    Ref object;
    switch (heap.blocks[block].kind) {
    case BLOCK_FREE: return 0;
    case BLOCK_LARGE:
    case BLOCK_LARGE_TAIL: object = ref_at(block_start(heap.blocks[block].head)); break;
    default:
        if (!(heap.flags[block] & HAS_STARTS)) find_starts(block);
        object = start_at_or_before(address);
    }
    return object && address < (uintptr_t)address_of(object) + object_size(object) ? object : 0;
}

void mark_cards(const void *start, size_t size) {
    if (!size) return;
    uintptr_t first = (uintptr_t)start >> CARD_SHIFT;
    uintptr_t last = ((uintptr_t)start + size - 1) >> CARD_SHIFT;
    memset((char *)CARD_TABLE + first, 1, last - first + 1);
}
