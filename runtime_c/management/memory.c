/* The natives of the memory beans.
 *
 * There are two pools: the heap, which the collectors "Young" and "Full" manage, and the arena of
 * class records. They have no thresholds, their peaks are the highest values that were asked for,
 * and no record is kept of single collections.
 */
#include "natives/conversions.h"

#define POOL_BEAN "java/lang/management/MemoryPoolMXBean"
#define MANAGER_BEAN "java/lang/management/MemoryManagerMXBean"
#define MANAGER "sun/management/MemoryManagerImpl"
#define POOL "sun/management/MemoryPoolImpl"

enum { UNDEFINED = -1 };

/* Pools, then managers. The collectors are in the order of `statistics.collections`. */
typedef enum { HEAP, ARENA, YOUNG_COLLECTOR, FULL_COLLECTOR, ARENA_MANAGER, BEAN_COUNT } Bean;

static const char *const names[BEAN_COUNT] = {"Heap", "Metaspace", "Young", "Full",
                                              "Metaspace Manager"};

/* --- Usage --- */

typedef struct {
    int64_t initial, used, committed, max;
} Usage;

static Usage peaks[2]; /* by pool; racy, which loses only precision */

static Usage measure(Bean pool) {
    if (pool == ARENA) {
        int64_t used = (uintptr_t)arena_allocate(0) - ARENA_START;
        return (Usage){0, used, ALIGN_UP(used, 4096), ARENA_END - ARENA_START};
    }
    int64_t initial = options.initial_heap ? (int64_t)options.initial_heap : UNDEFINED;
    return (Usage){initial, heap_used_size(), heap_committed_size(), heap_max_size()};
}

static Usage current_usage(Bean pool) {
    Usage usage = measure(pool);
    if (usage.used >= peaks[pool].used) peaks[pool] = usage;
    return usage;
}

static Value usage_value(Usage usage) {
    /* The figures were not read at one moment, but MemoryUsage insists on their order. */
    int64_t used = MIN(usage.used, usage.max),
            committed = MIN(MAX(usage.committed, used), usage.max);
    return ref_value(construct(BOOT_METHOD("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V"),
                               ARGUMENTS(long_value(usage.initial), long_value(used),
                                         long_value(committed), long_value(usage.max))));
}

/* --- The beans --- */

static Ref new_bean(Bean bean) {
    Value name = ref_value(new_string(names[bean]));
    if (!name.ref) return 0;
    if (bean <= ARENA)
        return construct(
            BOOT_METHOD(POOL, "<init>", NULL),
            ARGUMENTS(name, int_value(bean == HEAP), long_value(UNDEFINED), long_value(UNDEFINED)));
    if (bean == ARENA_MANAGER) return construct(BOOT_METHOD(MANAGER, "<init>", NULL), &name);
    /* The module jdk.management may be missing. */
    Class *type = find_boot_class("com/sun/management/internal/GarbageCollectorExtImpl");
    if (has_exception()) return 0;
    if (!type) type = BOOT_CLASS("sun/management/GarbageCollectorImpl");
    return construct(declared_method(type, "<init>", NULL), &name);
}

static Ref *handles[BEAN_COUNT]; /* each is set once, by CAS */

/* 0 after a throw. */
static Ref bean_object(Bean bean) {
    if (!LOAD_ACQUIRE(handles[bean])) {
        Ref object = new_bean(bean);
        if (!object) return 0;
        Ref *handle = new_global_handle(object, false);
        if (!COMPARE_AND_SET(handles[bean], NULL, handle)) delete_global_handle(handle);
    }
    return *handles[bean];
}

static Bean bean_of(Value receiver) {
    Bean bean = 0;
    while (bean < BEAN_COUNT - 1 && !(handles[bean] && *handles[bean] == receiver.ref)) bean++;
    return bean;
}

static Value bean_array(Bean first, Bean last) {
    Class *type = first <= ARENA ? BOOT_CLASS(POOL_BEAN) : BOOT_CLASS(MANAGER_BEAN);
    Ref array = new_array_of(type, last - first + 1);
    for (Bean bean = first; array && bean <= last; bean++)
        array = with_element(array, bean - first, bean_object(bean));
    return ref_value(array);
}

#define NATIVE_CLASS "sun/management/MemoryImpl"

NATIVE(getMemoryPools0) { return bean_array(HEAP, ARENA); }
NATIVE(getMemoryManagers0) { return bean_array(YOUNG_COLLECTOR, ARENA_MANAGER); }
NATIVE(getMemoryUsage0) { return usage_value(current_usage(arguments[1].i ? HEAP : ARENA)); }

NATIVE(setVerboseGC) {
    options.verbose_gc = arguments[1].i;
    return NO_VALUE;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS POOL

static Bean pool_of(Value receiver) { return bean_of(receiver) == HEAP ? HEAP : ARENA; }

NATIVE(getUsage0) { return usage_value(current_usage(pool_of(arguments[0]))); }
NATIVE_IGNORED(getCollectionUsage0); /* null is the answer for "not supported" */

NATIVE(getPeakUsage0) {
    Bean pool = pool_of(arguments[0]);
    current_usage(pool);
    return usage_value(peaks[pool]);
}

NATIVE(resetPeakUsage0) {
    Bean pool = pool_of(arguments[0]);
    peaks[pool] = measure(pool);
    return NO_VALUE;
}

NATIVE(getMemoryManagers0) {
    return pool_of(arguments[0]) == HEAP ? bean_array(YOUNG_COLLECTOR, FULL_COLLECTOR)
                                         : bean_array(ARENA_MANAGER, ARENA_MANAGER);
}

#undef NATIVE_CLASS
#define NATIVE_CLASS MANAGER

NATIVE(getMemoryPools0) {
    Bean pool = bean_of(arguments[0]) == ARENA_MANAGER ? ARENA : HEAP;
    return bean_array(pool, pool);
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "sun/management/GarbageCollectorImpl"

static bool is_full(Value collector) { return bean_of(collector) == FULL_COLLECTOR; }

NATIVE(getCollectionCount) { return long_value(statistics.collections[is_full(arguments[0])]); }
NATIVE(getCollectionTime) {
    return long_value(statistics.collection_nanos[is_full(arguments[0])] / 1000000);
}

/* Metrics libraries add a listener as they start, and must carry on. It is never notified. */
#undef NATIVE_CLASS
#define NATIVE_CLASS "com/sun/management/internal/GarbageCollectorExtImpl"

NATIVE_IGNORED(setNotificationEnabled);

/* A null GcInfo means that none is available. */
#undef NATIVE_CLASS
#define NATIVE_CLASS "com/sun/management/internal/GcInfoBuilder"

NATIVE_IGNORED(getNumGcExtAttributes);
NATIVE_IGNORED(fillGcAttributeInfo);
NATIVE_IGNORED(getLastGcInfo0);
