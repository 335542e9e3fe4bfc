/* Memory, hashing and containers. */
#include "support.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

Options options;
Statistics statistics;
pthread_mutex_t metadata_lock = PTHREAD_MUTEX_INITIALIZER;

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("jvmjit: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    _exit(1);
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) fatal("out of native memory");
    va_end(arguments);
    return text;
}

void *allocate_zeroed(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory) fatal("out of native memory");
    return memory;
}

uint64_t address_space_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

static _Noreturn void fail_to_reserve(size_t size) {
    uint64_t limit = address_space_limit();
    if (errno == ENOMEM && limit != RLIM_INFINITY)
        fatal(
            "cannot reserve %zu MB of address space: raise `ulimit -v` from %lu MB, or lower -Xmx",
            size >> 20, limit >> 20);
    fatal("cannot reserve %zu MB of address space: %s", size >> 20, strerror(errno));
}

void *try_reserve_memory(uintptr_t address, size_t size, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    void *memory = mmap((void *)address, size, protection, flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *reserve_memory(uintptr_t address, size_t size, int protection) {
    void *memory = try_reserve_memory(address, size, protection);
    if (!memory) fail_to_reserve(size);
    return memory;
}

int64_t monotonic_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

enum { ARENA_SIZE = ARENA_END - ARENA_START, ARENA_STEP = 128 << 10 };
enum { POPULATE_FOR_WRITING = 23, COLLAPSE = 25 }; /* of Linux 5.14 and 6.1; older ones refuse */

int arena_file;
static uintptr_t arena_end = ARENA_END;                                   /* atomic */
static uintptr_t arena_top = ARENA_START + ALIGN_UP(sizeof(Journal), 64); /* atomic */

/* The arena is a file in memory. Where `ulimit -f` forbids one so large it is a System V segment,
 * and the file is empty and holds only the segment's number, as its position. */
static bool is_segment;

void arena_attach(int file) {
    struct stat status;
    is_segment = !fstat(file, &status) && !status.st_size;
    void *memory = is_segment ? shmat(lseek(file, 0, SEEK_CUR), (void *)ARENA_START, 0)
                              : mmap((void *)ARENA_START, ARENA_SIZE, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_FIXED_NOREPLACE, file, 0);
    if (memory != MAP_FAILED) return;
    int error = errno;
    if (is_segment) shmctl(lseek(file, 0, SEEK_CUR), IPC_RMID, NULL);
    errno = error;
    fail_to_reserve(ARENA_SIZE);
}

static bool create_segment(void) {
    int segment = shmget(IPC_PRIVATE, ARENA_SIZE, 0600 | SHM_NORESERVE);
    if (segment < 0) return false;
    lseek(arena_file, segment, SEEK_SET);
    arena_attach(arena_file);
    shmctl(segment, IPC_RMID, NULL); /* it lasts, and can be attached, while a process has it */
    return true;
}

void populate(void *start, size_t size) { madvise(start, size, POPULATE_FOR_WRITING); }

/* Shared memory gets huge pages only on request, and only where it has a page already. */
static void prepare_arena_step(char *start) {
    if ((uintptr_t)start % HUGE_PAGE == 0) {
        populate(start, 1);
        madvise(start, HUGE_PAGE, COLLAPSE);
    }
    populate(start, ARENA_STEP);
}

void arena_create(void) {
    arena_file = memfd_create("jvmjit-arena", MFD_CLOEXEC);
    if (arena_file >= 0 && !ftruncate(arena_file, ARENA_SIZE))
        arena_attach(arena_file);
    else if (errno != EFBIG || !create_segment())
        fatal("cannot create memory for classes: %s", strerror(errno));
    prepare_arena_step((char *)ARENA_START);
}

static void check_arena(void) {
    if (arena_top > arena_end) fatal("the %d MB for class records are used up", ARENA_SIZE >> 20);
}

void *arena_allocate(size_t size) {
    size = ALIGN_UP(size, 8);
    uintptr_t start = __atomic_fetch_add(&arena_top, size, __ATOMIC_SEQ_CST);
    check_arena();
    uintptr_t next = ALIGN_UP(start, ARENA_STEP);
    if (start + size > next && size < ARENA_STEP) prepare_arena_step((char *)next);
    return (void *)start;
}

uint64_t arena_set_aside(size_t size) {
    uintptr_t start = __atomic_sub_fetch(&arena_end, size, __ATOMIC_SEQ_CST);
    check_arena();
    return start;
}

uint64_t arena_stow(const void *bytes, size_t size) {
    uintptr_t start = arena_set_aside(size);
    if (is_segment || pwrite(arena_file, bytes, size, start - ARENA_START) != (ssize_t)size)
        memcpy((void *)start, bytes, size);
    return start;
}

char *arena_text(const char *text, size_t length) {
    return memcpy(arena_allocate(length + 1), text, length);
}

static uint64_t fold_multiply(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Each lane also keeps its old state and input, so that no input word can zero it. */
static inline Key absorb(Key key, uint64_t a, uint64_t b) {
    uint64_t low =
        fold_multiply(key.low ^ a ^ 0x9e3779b97f4a7c15, key.high ^ b ^ 0xd6e8feb86659fd93);
    uint64_t high =
        fold_multiply(key.low + b + 0xbf58476d1ce4e5b9, key.high + a + 0x94d049bb133111eb);
    return (Key){low + key.high + b, high ^ key.low ^ a};
}

Key derive_key(Key key, uint64_t a, uint64_t b) { return absorb(absorb(key, a, b), 0, 0); }

/* Guards against accidents, not attackers: whoever supplies a class already runs code here. */
Key key_of_bytes(const void *bytes, size_t length, Key key) {
    uint64_t words[2];
    size_t done = 0;
    /* Long inputs go through four lanes, which the CPU works on at once. */
    if (length >= 256) {
        Key lanes[4] = {absorb(key, 0, 1), absorb(key, 0, 2), absorb(key, 0, 3), absorb(key, 0, 4)};
        for (; done + 64 <= length; done += 64) {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                memcpy(words, (const char *)bytes + done + 16 * i, 16);
                lanes[i] = absorb(lanes[i], words[0], words[1]);
            }
        }
        for (int i = 0; i < 4; i++) key = absorb(key, lanes[i].low, lanes[i].high);
    }
    for (; done + 16 <= length; done += 16) {
        memcpy(words, (const char *)bytes + done, 16);
        key = absorb(key, words[0], words[1]);
    }
    words[0] = words[1] = 0;
    memcpy(words, (const char *)bytes + done, length - done);
    return absorb(absorb(key, words[0], words[1]), length, 0);
}

static struct MapEntry *find_entry(const Map *map, const void *key, size_t length, uint32_t hash) {
    for (uint32_t i = hash;; i++) {
        struct MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->length == length && !memcmp(entry->key, key, length)))
            return entry;
    }
}

static uint32_t map_hash(const char *key, size_t length) {
    uint64_t hash = length, word = 0;
    if (length < sizeof word) {
        while (length) word = word << 8 | (uint8_t)key[--length];
    } else {
        for (; length > sizeof word; length -= sizeof word) {
            memcpy(&word, key + length - sizeof word, sizeof word);
            hash = fold_multiply(hash ^ word, 0x9e3779b97f4a7c15);
        }
        memcpy(&word, key, sizeof word);
    }
    return fold_multiply(hash ^ word, 0xd6e8feb86659fd93);
}

void *map_get(const Map *map, const void *key, size_t length) {
    return map->count ? find_entry(map, key, length, map_hash(key, length))->value : NULL;
}

static void grow_map(Map *map) {
    Map old = *map;
    map->capacity = MAX(8, old.capacity * 2);
    map->entries = allocate_zeroed(map->capacity * sizeof *map->entries);
    for (struct MapEntry *entry = old.entries; entry < old.entries + old.capacity; entry++)
        if (entry->key) *find_entry(map, entry->key, entry->length, entry->hash) = *entry;
    free(old.entries);
}

void map_put(Map *map, const void *key, size_t length, void *value) {
    if (map->count * 3 >= map->capacity * 2) grow_map(map);
    uint32_t hash = map_hash(key, length);
    struct MapEntry *entry = find_entry(map, key, length, hash);
    map->count += !entry->key;
    *entry = (struct MapEntry){key, length, hash, value};
}

void vector_grow(Vector *vector) {
    vector->capacity = MAX(8, vector->capacity * 2);
    vector->items = realloc(vector->items, vector->capacity * sizeof *vector->items);
    if (!vector->items) fatal("out of native memory");
}
