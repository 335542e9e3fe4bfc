/* Tells builds of jvmjit, and programs, apart. */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "cache.h"
#include "threads.h"

/* Sums, since files come in any order. The optimiser's are apart, so that someone who works on it
 * keeps the rest of the cache. */
static uint64_t source_sums[2];

static bool shapes_entries(const char *folder) {
    static const char *const others[] = {"__pycache__", "api", "interpreter", "tools"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strcmp(folder, others[i])) return false;
    return true;
}

/* Every run does this, so it looks at no more than it must, which `nftw` cannot do. */
static void add_sources(int parent, const char *path, Key place, bool is_optimizer) {
    DIR *folder = fdopendir(openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name, *suffix = strrchr(name, '.');
        Key key = key_of_bytes(name, strlen(name), place);
        struct stat status;
        if (!suffix && shapes_entries(name))
            add_sources(dirfd(folder), name, key, is_optimizer || strstr(name, "optimize"));
        else if (suffix && (!strcmp(suffix, ".py") || !strcmp(suffix, ".so")) &&
                 !fstatat(dirfd(folder), name, &status, 0))
            source_sums[is_optimizer] += derive_key(key, status.st_size, status.st_mtime).low;
    }
    closedir(folder);
}

static Key identify_program(void) {
    Key key = {source_sums[1], options.execution_mode};
    for (const char **word = options.worker; *word; word++)
        if (!strncmp(*word, "--", 2)) key = key_of_bytes(*word, strlen(*word), key);
    if (options.execution_mode == MODE_COMPILE) return key; /* which uses no profile */
    const char *class_path = given_property("java.class.path");
    key = key_of_bytes(class_path, strlen(class_path), key);
    return options.main ? key_of_bytes(options.main, strlen(options.main), key) : key;
}

Key identify_build(void) {
    Dl_info library;
    dladdr(identify_build, &library);
    SCOPED_TEXT package =
        strndup(library.dli_fname, strrchr(library.dli_fname, '/') - library.dli_fname);
    add_sources(AT_FDCWD, package, (Key){0}, false);
    journal->program_key = identify_program();
    return cpu_key((Key){source_sums[0], 0});
}
