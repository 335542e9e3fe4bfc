/* Maps a program's image: one file with the tables and baseline code that it used before, which
 * are then read in place. jvmjit/cache/images.py writes it, from the uses that are noted here.
 *
 * An image holds only entries that never change, so it cannot be stale. Its seal, a checked entry
 * of the cache, tells from the file's status that nobody has touched it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache.h"

#define LEASE_SIGNAL (SIGRTMAX - 5)

enum {
    PAGE = 4096,
    MAX_USES = 1 << 19,
    RELEASE_STEP = 4 << 20,
    PREFETCH_SIZE = 8192,
    TOLERATED_SHARE = 16, /* of the uses, that an image may lack */
};

static char *image;
static char *hidden_arena; /* the shared pages that other processes see at its address */
static ImageSeal seal;
static int image_file;
static bool is_sealed;
static size_t released_end; /* the code before it has been unmapped; racy */

static CacheUse *uses;
static uint32_t use_count;    /* atomic */
static uint32_t served_count; /* racy */

/* Linux holds up whoever opens a leased file for writing, until the lease is given up. */
static void let_go_of_file(int signal) {
    (void)signal;
    memcpy(hidden_arena, image, seal.size);
    mremap(hidden_arena, 0, seal.size, MREMAP_MAYMOVE | MREMAP_FIXED, image);
    fcntl(image_file, F_SETLEASE, F_UNLCK);
}

static bool is_intact(void) {
    struct stat status;
    if (fstat(image_file, &status) || (uint64_t)status.st_size != seal.size) return false;
    is_sealed = status.st_ino == seal.inode &&
                status.st_ctim.tv_sec * 1000000000ull + status.st_ctim.tv_nsec == seal.changed_at;
    return is_sealed || cache_checksum(journal->program_key, image, seal.size) == seal.checksum;
}

void open_program_image(const char *folder) {
    uses = reserve_memory(0, MAX_USES * sizeof *uses, PROT_READ | PROT_WRITE);
    Key key = program_entry_key(PROGRAM_SEAL);
    if (cache_size_of(key) != sizeof seal || !cache_read(key, &seal, sizeof seal)) return;
    SCOPED_TEXT path = format_text("%s/image-%016lx", folder, journal->program_key.low);
    if ((image_file = open_trusted(AT_FDCWD, path)) < 0) return;
    image = (char *)ALIGN_UP(arena_set_aside(seal.size + 2 * PAGE), PAGE);
    hidden_arena = mremap(image, 0, seal.size, MREMAP_MAYMOVE);
    if (hidden_arena == MAP_FAILED ||
        mmap(image, seal.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, image_file, 0) == MAP_FAILED)
        fatal("cannot map %s", path);
    sigaction(LEASE_SIGNAL,
              &(struct sigaction){.sa_handler = let_go_of_file, .sa_flags = SA_RESTART}, NULL);
    fcntl(image_file, F_SETSIG, LEASE_SIGNAL);
    fcntl(image_file, F_SETLEASE, F_RDLCK);
    if (is_intact()) return;
    fcntl(image_file, F_SETLEASE, F_UNLCK);
    close(image_file);
    image = NULL;
}

bool is_in_program_image(const void *entry) {
    return image && (size_t)((const char *)entry - image) < seal.size;
}

/* Code is copied when it is installed, so its pages need not stay. */
static void release_code_before(size_t offset) {
    size_t start = ALIGN_UP(seal.tables_end, PAGE);
    if (offset < MAX(start, released_end) + RELEASE_STEP) return;
    released_end = offset & -PAGE;
    madvise(image + start, released_end - start, MADV_DONTNEED);
}

const void *find_in_program_image(Key key) {
    const CacheSlot *slot =
        image ? cache_slot((CacheIndex *)image, seal.index_size, key.low) : NULL;
    if (!slot || !slot->tag) return NULL;
    served_count++;
    size_t offset = (size_t)slot->position * 8;
    release_code_before(offset);
    /* Entries lie in the order of their use, so the next one is wanted soon too. */
    for (size_t done = 0; done < MIN(slot->size + PREFETCH_SIZE / 4, PREFETCH_SIZE); done += 64)
        __builtin_prefetch(image + offset + done, 0, 2);
    return image + offset;
}

void note_use(Key key, EntryKind kind) {
    if (use_count >= MAX_USES) return;
    uint32_t number = __atomic_fetch_add(&use_count, 1, __ATOMIC_RELAXED);
    if (number < MAX_USES) uses[number] = (CacheUse){key, kind == ENTRY_TABLE};
}

void share_program_image(void) {
    static bool is_shared;
    if (!image || is_shared) return;
    is_shared = true;
    populate(hidden_arena, seal.tables_end);
    memcpy(hidden_arena, image, seal.tables_end);
    madvise(hidden_arena, seal.tables_end, MADV_DONTNEED); /* unmaps them, and they stay */
}

bool ask_for_program_image(void) {
    uint32_t count = MIN(use_count, MAX_USES);
    if (!count || (is_sealed && served_count >= count - count / TOLERATED_SHARE)) return false;
    journal->uses = (CacheUse *)arena_stow(uses, count * sizeof *uses);
    journal->use_count = count;
    return true;
}

Key program_entry_key(uint32_t entry) { return derive_key(journal->program_key, entry, 0); }
