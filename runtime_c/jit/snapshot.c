/* --jit-snapshot: at exit, writes what the tools need to show the code of this run. The file is a
 * sparse image of memory from ARENA_START on, with the arena and the installed code. */
#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "jit.h"

static bool write_at(int file, uintptr_t address, const void *bytes, size_t size) {
    return pwrite(file, bytes, size, address - ARENA_START) == (ssize_t)size;
}

/* Baseline tables are not kept, since the class's bytes give them again. */
static bool write_code(int file, Code *code) {
    if (!code->start) return true;
    const CodeTable *table = code->table, *copy = NULL;
    if (code->tier == TIER_OPTIMIZED || table == replacement_of(code->method))
        copy = memcpy(arena_allocate(table->answer.size), table, table->answer.size);
    STORE_RELEASE(code->table, copy);
    return write_at(file, (uintptr_t)code->start, code->start, code->size);
}

/* Other threads may still run. They only append, so going upwards copies what is referred to. */
static bool write_arena(int file) {
    share_program_image();
    for (off_t at = 0; (at = lseek(arena_file, at, SEEK_DATA)) >= 0;) {
        off_t end = lseek(arena_file, at, SEEK_HOLE);
        if (lseek(file, at, SEEK_SET) < 0 || sendfile(file, arena_file, &at, end - at) <= 0)
            return false;
    }
    return true;
}

void write_snapshot(void) {
    stop_sampling_thread(); /* this is not the program's time */
    int file = open(options.snapshot_file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_whole = file >= 0;
    for (Class *type = LOAD_ACQUIRE(journal->classes); type; type = type->next)
        for (uint32_t i = 0; i < method_count(type); i++)
            for (Code *code = LOAD_ACQUIRE(type->methods[i].codes); code; code = code->next)
                is_whole = is_whole && write_code(file, code);
    /* These show where sources may be. They come last, and so mark a complete file. */
    SCOPED_TEXT paths = format_text("%s\n%s\n", given_property("java.class.path"),
                                    given_property("sun.java.command"));
    if (!(is_whole && write_arena(file) && write_at(file, CODE_END, paths, strlen(paths))))
        fprintf(stderr, "Error: cannot write %s: %s\n", options.snapshot_file, strerror(errno));
    if (file >= 0) close(file);
}
