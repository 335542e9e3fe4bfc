/* The arena of records.h: shared memory that is filled from both ends and never reused. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

enum { ARENA_SIZE = ARENA_END - ARENA_START, ARENA_STEP = 128 << 10 };
enum { COLLAPSE = 25 }; /* of Linux 6.1; older ones refuse */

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

size_t arena_room(void) { return arena_end - arena_top; }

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
