/* The heap is an array of 32 KB blocks.
 *
 * Threads bump-allocate in eden blocks. A minor collection copies what is live to survivor blocks,
 * and the next one to old blocks; dirty cards give it the references from old objects. A full
 * collection marks old blocks in place and empties the sparse ones. A large object has a run of
 * blocks to itself and never moves; nor do mirrors.
 *
 * The heap is traced precisely but stacks conservatively, so an object that a stack may point to is
 * pinned: it is marked in place and its block is kept. A bitmap of object starts tells real
 * pointers from other words.
 *
 * All of this state is under the blocks lock, or belongs to the collector while the world is
 * stopped.
 */
#pragma once
#include "heap.h"

enum { BLOCK_SHIFT = 15, BLOCK_SIZE = 1 << BLOCK_SHIFT, BITMAP_WORDS = BLOCK_SIZE / 8 / 64 };
#define HEAP_START ((uintptr_t)4 << 30)
#define ADDRESSABLE ((uintptr_t)32 << 30)
#define FIRST_BLOCK ((uint32_t)(HEAP_START >> BLOCK_SHIFT))

typedef enum { BLOCK_FREE, BLOCK_SMALL, BLOCK_IMMOBILE, BLOCK_LARGE, BLOCK_LARGE_TAIL } BlockKind;

/* Apart from the rest of a block's record, because tracing reads them for every reference. */
typedef enum {
    YOUNG = 1,     /* during a collection: still young after it */
    AGED = 2,      /* has survived one collection */
    CONDEMNED = 4, /* what this collection does not reach here is dead */
    EVACUATED = 8, /* what it reaches is copied, unless marked */
    HAS_MARKS = 16,
    HAS_STARTS = 32, /* else objects are found by walking from the block's start */
} BlockFlag;

typedef struct {
    uint8_t kind;
    bool is_eden;        /* when this collection began */
    bool is_dirty;       /* not known to be all zeros */
    bool is_shunned;     /* no object should start here: see `shun` */
    uint32_t head;       /* of a large object's tail */
    uint32_t length;     /* in blocks, of a large object */
    uint32_t live_bytes; /* of a small block, when it was last marked or filled */
    uint64_t charged;    /* bytes that count against the heap's limit */
} Block;

typedef struct {
    Block *blocks; /* these four are indexed from address 0 */
    uint8_t *flags;
    uint64_t *starts, *marks;
    uint32_t end, high_water; /* block numbers */
    size_t limit, used;
} Heap;
extern Heap heap;

static inline uint32_t block_of(Ref object) { return object >> (BLOCK_SHIFT - REFERENCE_SHIFT); }
static inline char *block_start(uint32_t block) {
    return (char *)((uintptr_t)block << BLOCK_SHIFT);
}
static inline bool test_bit(const uint64_t *bitmap, Ref object) {
    return bitmap[object / 64] >> (object % 64) & 1;
}
static inline void set_bit(uint64_t *bitmap, Ref object) {
    bitmap[object / 64] |= 1ull << (object % 64);
}

void blocks_create(size_t limit);

/* Enough blocks for `size` bytes, not zeroed; 0 if the address space has no such run. */
uint32_t take_blocks(BlockKind kind, size_t size, uint8_t flags);
void zero_blocks(uint32_t first, size_t size);
void free_blocks(uint32_t first);

/* For a small block that only pins have kept. Each waiting thread may pin blocks of its own, and
 * the program cannot know of the gaps in them, so those do not count against the limit. */
void charge_only_live_bytes(uint32_t block);

/* Half of a native pointer on a stack looks like a reference, and would keep alive whatever
 * came to lie there. So the blocks around it are used last. */
void shun(uintptr_t pointer);

/* Gives free memory back to the system, but for about `keep` bytes. */
void release_free_blocks(size_t keep);

/* Says how much of the heap will be in use by the end of the next collection. */
void expect_heap_size(size_t size);

/* The last object of the block that starts at or before an address in it, or 0. */
Ref start_at_or_before(uintptr_t address);

/* The object that contains an address, or 0. */
Ref object_containing(uintptr_t address);

typedef enum {
    COLLECT_YOUNG,
    COLLECT_ALL,
    COLLECT_AND_COMPACT, /* also empties all blocks that are not nearly full */
    COLLECT_DESPERATELY, /* also clears soft references */
} Collection;

/* The world is stopped. Returns the bytes that stay young. */
size_t collect(Collection kind, size_t survivor_limit);

/* trace.c, for roots.c and references.c. */
void pin(Ref object);
void trace_root(Ref *place);
void trace_field(Ref *place);
void trace_all_reached(void);
/* False if the object is dead. Else updates the place, if the object has moved. */
bool update_if_live(Ref *place);

void prepare_roots(Collection kind);
void trace_roots(Collection kind);
void trace_class(Class *type);
void sweep_roots(Collection kind);

void prepare_references(void);
void start_references(Collection kind);
void discover_reference(Ref reference);
void process_references(void);
