/* How much memory and how many processors and files the process may use.
 *
 * Control groups of both versions are looked for where systems mount them, which saves parsing the
 * mount table on every start. A group is bound by its ancestors' limits too. A container often sees
 * only the end of its group's path; the walk to the root finds its limit all the same.
 */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "calls.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define NO_LIMIT UINT64_MAX

enum { MAX_PROCESSORS = 8192 };

static uint64_t memory_limit, processor_limit; /* written once, by `read_limits` */

/* Leaves the text empty if the file cannot be read. */
static void read_file(const char *folder, const char *name, char *text, size_t size) {
    SCOPED_TEXT path = format_text("%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[MAX(length, 0)] = 0;
    if (file >= 0) close(file);
}

/* The file's number at that position. "max", -1 and a missing file all mean that there is none. */
static uint64_t read_limit(const char *folder, const char *name, int position) {
    char text[64];
    long long numbers[2];
    read_file(folder, name, text, sizeof text);
    int count = sscanf(text, "%lld %lld", &numbers[0], &numbers[1]);
    return count > position && numbers[position] > 0 ? (uint64_t)numbers[position] : NO_LIMIT;
}

static uint64_t memory_of_group(const char *folder, bool is_unified) {
    return read_limit(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

static uint64_t processors_of_group(const char *folder, bool is_unified) {
    uint64_t quota = read_limit(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == NO_LIMIT) return NO_LIMIT;
    uint64_t period =
        is_unified ? read_limit(folder, "cpu.max", 1) : read_limit(folder, "cpu.cfs_period_us", 0);
    return period == NO_LIMIT ? NO_LIMIT : (quota + period - 1) / period;
}

static bool has_controller(const char *list, const char *controller) {
    SCOPED_TEXT padded_list = format_text(",%s,", list);
    SCOPED_TEXT padded_name = format_text(",%s,", controller);
    return strstr(padded_list, padded_name);
}

/* The path of the process's group for a controller, from lines of "number:controllers:path". The
 * unified hierarchy's line names no controllers. Malloc'd; null if there is no such line. */
static char *group_path(const char *groups, const char *controller) {
    SCOPED_TEXT copy = format_text("%s", groups);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && has_controller(controllers, controller))
            return format_text("%s", strcmp(line, "/") ? line : "");
    }
    return NULL;
}

static uint64_t tightest_limit(const char *groups, const char *controller,
                               uint64_t (*limit_of_group)(const char *folder, bool is_unified)) {
    SCOPED_TEXT path = group_path(groups, controller);
    bool is_unified = !path;
    if (is_unified && !(path = group_path(groups, ""))) return NO_LIMIT;
    for (uint64_t tightest = NO_LIMIT;;) {
        SCOPED_TEXT folder = format_text(CGROUP_ROOT "/%s%s", is_unified ? "." : controller, path);
        uint64_t limit = limit_of_group(folder, is_unified);
        tightest = MIN(tightest, limit);
        char *last_slash = strrchr(path, '/');
        if (!last_slash) return tightest;
        *last_slash = 0;
    }
}

static void read_limits(void) {
    char groups[4 * PATH_MAX];
    read_file("/proc/self", "cgroup", groups, sizeof groups);
    memory_limit = tightest_limit(groups, "memory", memory_of_group);
    processor_limit = tightest_limit(groups, "cpu", processors_of_group);
}

static void require_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_limits);
}

static uint64_t physical_memory(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

/* The heap reserves a little over three times its size, and gets half of the addresses that the
 * arena, the code space and the libraries leave. */
uint64_t default_heap_size(void) {
    enum { FIXED_ADDRESSES = 2400, SMALLEST_HEAP = 16 }; /* in MB */
    require_limits();
    uint64_t physical = physical_memory(), addresses = address_space_limit() >> 20;
    uint64_t room = addresses > FIXED_ADDRESSES ? (addresses - FIXED_ADDRESSES) / 7 : 0;
    return MIN(MIN(physical, memory_limit) / 4, MAX(room, SMALLEST_HEAP) << 20);
}

int32_t machine_processors(void) {
    if (options.processors) return options.processors;
    require_limits();
    cpu_set_t allowed[MAX_PROCESSORS / CPU_SETSIZE];
    uint64_t count = sched_getaffinity(0, sizeof allowed, allowed)
                         ? sysconf(_SC_NPROCESSORS_ONLN)
                         : CPU_COUNT_S(sizeof allowed, allowed);
    return MIN(count, processor_limit);
}

static int spare_file = -1; /* atomic */

void prepare_files(void) {
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    spare_file = fcntl(arena_file, F_DUPFD_CLOEXEC, 0);
}

void release_spare_file(void) {
    if (LOAD_ACQUIRE(spare_file) >= 0)
        close(__atomic_exchange_n(&spare_file, -1, __ATOMIC_ACQ_REL));
}

/* Container runtimes set a limit, or at least mount the controllers read-only. Version 1's own root
 * is read-only on hosts too, so one of its controllers is tried first. */
bool machine_is_container(void) {
    require_limits();
    if (memory_limit < physical_memory() || processor_limit != NO_LIMIT) return true;
    struct statvfs mount;
    bool is_mounted = !statvfs(CGROUP_ROOT "/memory", &mount) || !statvfs(CGROUP_ROOT, &mount);
    return is_mounted && mount.f_flag & ST_RDONLY;
}
