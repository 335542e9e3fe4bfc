/* Reads the cache, which the worker writes (jvmjit/cache/store.py). Whatever is missing, damaged or
 * not to be trusted is a miss. Entries are copied out and checked, so nothing that happens to the
 * files later can reach the program. */
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "jit/jit.h"

static CacheIndex *mapped_index;
static size_t index_size; /* the file can change under the mapping, so its capacity is not used */
static int data_file = -1;

/* It holds code, so only this user or root may be able to change it. */
static bool is_trusted(int file, struct stat *status) {
    return file >= 0 && !fstat(file, status) && (status->st_uid == geteuid() || !status->st_uid) &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static int open_trusted(int folder, const char *name, struct stat *status) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (is_trusted(file, status)) return file;
    if (file >= 0) close(file);
    return -1;
}

static bool is_trusted_folder(const char *path) {
    struct stat status;
    int folder = open_trusted(AT_FDCWD, path, &status);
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
    int folder = open_trusted(AT_FDCWD, path, &status);
    if (folder < 0) return false;
    int file = open_trusted(folder, "index", &status);
    if (file >= 0 && (index_size = status.st_size) >= sizeof(CacheIndex)) {
        CacheIndex *index = mmap(NULL, index_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (is_whole(index, index_size)) {
            SCOPED_TEXT name = format_text("data-%016lx", index->generation);
            data_file = open_trusted(folder, name, &status);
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

void *cache_load(Key key, void *(*allocate)(size_t), void (*release)(void *)) {
    uint32_t size = cache_size_of(key);
    void *buffer = size ? allocate(size) : NULL;
    if (!buffer || cache_read(key, buffer, size)) return buffer;
    if (release) release(buffer);
    return NULL;
}

/* Baseline code serves every program; optimised code has one program's profile in it. */
Key code_key(const Method *method, uint32_t tier, uint32_t entry) {
    const Class *holder = method->holder;
    Key key = derive_key(holder->key, (uint64_t)(method - holder->methods) << 32 | tier, entry);
    if (tier != TIER_OPTIMIZED) return key;
    return derive_key(key, journal->program_key.low + holder->definition,
                      journal->program_key.high);
}

/* Sums, since files come in any order. The optimiser's are apart, so that someone who works on it
 * keeps the rest of the cache. */
static uint64_t source_sums[2];
static size_t package_length;

static int add_source(const char *path, const struct stat *status, int type, struct FTW *place) {
    const char *name = path + place->base, *suffix = strrchr(name, '.');
    if (type == FTW_D)
        return place->level && (!strcmp(name, "__pycache__") || !strcmp(name, "tools"))
                   ? FTW_SKIP_SUBTREE
                   : FTW_CONTINUE;
    if (!suffix || (strcmp(suffix, ".py") && strcmp(suffix, ".so"))) return FTW_CONTINUE;
    path += package_length;
    source_sums[strstr(path, "/optimize") != NULL] +=
        key_of_bytes(path, strlen(path), (Key){status->st_size, status->st_mtime}).low;
    return FTW_CONTINUE;
}

static void identify_build(void) {
    Dl_info library;
    dladdr(identify_build, &library);
    package_length = strrchr(library.dli_fname, '/') - library.dli_fname;
    SCOPED_TEXT package = strndup(library.dli_fname, package_length);
    nftw(package, add_source, 8, FTW_ACTIONRETVAL);
}

static Key identify_program(void) {
    Key key = {source_sums[1], options.execution_mode};
    for (const char **word = options.worker; *word; word++)
        if (!strncmp(*word, "--", 2)) key = key_of_bytes(*word, strlen(*word), key);
    if (options.execution_mode == MODE_COMPILE) return key; /* which uses no profile */
    for (const char **property = options.properties; *property; property += 2)
        if (!strcmp(*property, "java.class.path"))
            key = key_of_bytes(property[1], strlen(property[1]), key);
    return options.main ? key_of_bytes(options.main, strlen(options.main), key) : key;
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
    identify_build();
    journal->program_key = identify_program();
    SCOPED_TEXT path =
        format_text("%s/build-%016lx", options.cache_folder, cpu_key((Key){source_sums[0], 0}).low);
    cache_open(path);
    bool is_writable = access(path, F_OK) || (is_trusted_folder(path) && !access(path, W_OK));
    if (is_writable && !access(options.cache_folder, W_OK))
        journal->cache_folder = arena_text(path, strlen(path));
}
