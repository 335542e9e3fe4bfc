/* Reads the cache, which the worker writes (jvmjit/cache/store.py). Whatever is missing, damaged or
 * not to be trusted is a miss. Entries are copied out and checked, so nothing that happens to the
 * files later can reach the program. */
#include "cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static CacheIndex *mapped_index;
static size_t index_size; /* the file can change under the mapping, so its capacity is not used */
static int data_file = -1;

int open_trusted(int folder, const char *name) {
    struct stat status;
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0 && !fstat(file, &status) && (status.st_uid == geteuid() || !status.st_uid) &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return file;
    if (file >= 0) close(file);
    return -1;
}

static bool is_trusted_folder(const char *path) {
    int folder = open_trusted(AT_FDCWD, path);
    return folder >= 0 && !close(folder);
}

static bool is_whole(const CacheIndex *index, size_t size) {
    return index != MAP_FAILED && index->capacity && !(index->capacity & (index->capacity - 1)) &&
           size == sizeof *index + (size_t)index->capacity * sizeof(CacheSlot);
}

bool cache_absorb_fault(const void *address) {
    return mapped_index && (uintptr_t)address - (uintptr_t)mapped_index < index_size &&
           mmap(mapped_index, index_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) != MAP_FAILED;
}

uint32_t cache_open(const char *path) {
    if (mapped_index) munmap(mapped_index, index_size);
    if (data_file >= 0) close(data_file);
    mapped_index = NULL;
    data_file = -1;
    struct stat status;
    int folder = open_trusted(AT_FDCWD, path);
    if (folder < 0) return false;
    int file = open_trusted(folder, "index");
    if (file >= 0 && !fstat(file, &status) && (index_size = status.st_size) >= sizeof(CacheIndex)) {
        CacheIndex *index = mmap(NULL, index_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (is_whole(index, index_size)) {
            SCOPED_TEXT name = format_text("data-%016lx", index->generation);
            data_file = open_trusted(folder, name);
        }
        if (index != MAP_FAILED) mapped_index = index;
    }
    if (file >= 0) close(file);
    close(folder);
    return data_file >= 0;
}

CacheSlot *cache_slot(CacheIndex *index, size_t size, uint64_t tag) {
    size_t capacity = (size - sizeof *index) / sizeof(CacheSlot);
    CacheSlot *slots = (CacheSlot *)(index + 1);
    for (uint32_t i = 0; i < capacity; i++) {
        CacheSlot *slot = &slots[(tag + i) & (capacity - 1)];
        if (slot->tag == tag || !slot->tag) return slot;
    }
    return NULL;
}

uint64_t cache_checksum(Key key, const void *bytes, size_t size) {
    return key_of_bytes(bytes, size, key).low;
}

uint32_t cache_size_of(Key key) {
    enum { LARGEST_ENTRY = 64 << 20 };
    const CacheSlot *slot = data_file >= 0 ? cache_slot(mapped_index, index_size, key.low) : NULL;
    return slot && slot->tag && slot->size < LARGEST_ENTRY ? slot->size : 0;
}

uint32_t cache_read(Key key, void *buffer, uint32_t size) {
    uint64_t checksum;
    struct iovec parts[] = {{&checksum, sizeof checksum}, {buffer, size}};
    const CacheSlot *slot = cache_slot(mapped_index, index_size, key.low);
    return slot &&
           preadv(data_file, parts, 2, (off_t)slot->position * 8) ==
               (ssize_t)(sizeof checksum + size) &&
           checksum == cache_checksum(key, buffer, size);
}

static void *read_entry(Key key, EntryKind kind) {
    uint32_t size = cache_size_of(key);
    void *buffer = !size ? NULL : kind == ENTRY_TABLE ? arena_allocate(size) : malloc(size);
    if (!buffer || cache_read(key, buffer, size)) return buffer;
    if (kind != ENTRY_TABLE) free(buffer);
    return NULL;
}

const void *cache_load(Key key, EntryKind kind) {
    if (kind == ENTRY_OPTIMIZED) return read_entry(key, kind);
    const void *entry = find_in_program_image(key);
    if (!entry) entry = read_entry(key, kind);
    if (entry) note_use(key, kind);
    return entry;
}

void cache_release(const void *code) {
    if (!is_in_program_image(code)) free((void *)code);
}

/* Baseline code serves every program; optimised code has one program's profile in it. */
Key code_key(const Method *method, uint32_t tier, uint32_t entry) {
    const Class *holder = method->holder;
    Key key = derive_key(holder->key, (uint64_t)(method - holder->methods) << 32 | tier, entry);
    if (tier != TIER_OPTIMIZED) return key;
    return derive_key(key, journal->program_key.low + holder->definition,
                      journal->program_key.high);
}

static void make_folders(const char *path) {
    SCOPED_TEXT parent = strndup(path, strrchr(path, '/') - path);
    if (*parent && access(parent, F_OK)) make_folders(parent);
    mkdir(path, 0700);
}

void cache_start(void) {
    if (!options.cache_folder) return;
    if (access(options.cache_folder, F_OK)) make_folders(options.cache_folder);
    if (!is_trusted_folder(options.cache_folder)) return;
    SCOPED_TEXT path = format_text("%s/build-%016lx", options.cache_folder, identify_build().low);
    if (cache_open(path)) open_program_image(path);
    bool is_writable = access(path, F_OK) || (is_trusted_folder(path) && !access(path, W_OK));
    if (is_writable && !access(options.cache_folder, W_OK))
        journal->cache_folder = arena_text(path, strlen(path));
}
