/* Everything outside the heap that points into it. */
#include <sys/mman.h>

#include "blocks.h"
#include "calls.h"
#include "classes.h"

/* All under the metadata lock. */
static Vector permanent_places, young_places;

typedef struct {
    Ref *entries;
    size_t count;
    Vector unused;
} HandleTable;
static HandleTable handle_tables[2]; /* strong, weak */
enum { MAX_HANDLES = 1 << 27 };

/* Addresses of records that were seen on stacks: a class that C is working on stays loaded. */
static Vector records_in_use;

/* The journal keeps every class for good. These are the ones that have not been unloaded. */
static Vector loaded_classes;

void add_root(Ref *place) {
    pthread_mutex_lock(&metadata_lock);
    vector_push(&permanent_places, (uintptr_t)place);
    pthread_mutex_unlock(&metadata_lock);
}

void remember_place(Ref *place) {
    if (heap.flags[block_of(*place)] & YOUNG) vector_push(&young_places, (uintptr_t)place);
}

Ref set_class_root(Class *owner, Ref *place, Ref value) {
    pthread_mutex_lock(&metadata_lock);
    if (!*place && value) {
        Root *root = arena_allocate(sizeof *root);
        *root = (Root){owner->roots, place};
        owner->roots = root;
        STORE_RELEASE(*place, value);
        remember_place(place);
    }
    pthread_mutex_unlock(&metadata_lock);
    return *place;
}

Ref *new_global_handle(Ref object, bool is_weak) {
    HandleTable *table = &handle_tables[is_weak];
    pthread_mutex_lock(&metadata_lock);
    if (!table->entries)
        table->entries = reserve_memory(0, MAX_HANDLES * sizeof(Ref), PROT_READ | PROT_WRITE);
    if (table->count == MAX_HANDLES) fatal("more than %d global references", MAX_HANDLES);
    Ref *handle = table->unused.count ? (Ref *)table->unused.items[--table->unused.count]
                                      : &table->entries[table->count++];
    *handle = object;
    pthread_mutex_unlock(&metadata_lock);
    return handle;
}

HandleKind global_handle_kind(const Ref *handle) {
    for (int weak = 0; weak < 2; weak++) {
        const HandleTable *table = &handle_tables[weak];
        if (handle >= table->entries && handle < table->entries + table->count)
            return weak ? WEAK_GLOBAL : STRONG_GLOBAL;
    }
    return NOT_GLOBAL;
}

void delete_global_handle_locked(Ref *handle) {
    HandleKind kind = global_handle_kind(handle);
    if (kind == NOT_GLOBAL) return;
    *handle = 0;
    vector_push(&handle_tables[kind == WEAK_GLOBAL].unused, (uintptr_t)handle);
}

void delete_global_handle(Ref *handle) {
    pthread_mutex_lock(&metadata_lock);
    delete_global_handle_locked(handle);
    pthread_mutex_unlock(&metadata_lock);
}

static bool is_unloading;

static void pin_if_reference(uint32_t word) {
    uintptr_t address = (uintptr_t)address_of(word);
    if (address >= HEAP_START && heap.flags[block_of(word)] & CONDEMNED &&
        object_containing(address) == word)
        pin(word);
    if (is_unloading && word >= ARENA_START && word < ARENA_END) vector_push(&records_in_use, word);
}

static void pin_word(uintptr_t word) {
    Ref object = object_containing(word);
    if (object) pin(object);
    pin_if_reference(word);
    pin_if_reference(word >> 32);
    bool is_native_pointer = word >> 46 == 1; /* where Linux puts stacks, libraries and malloc */
    if (is_native_pointer) shun(word);
}

static bool note_method(Method *method, uint32_t bci, void *context) {
    (void)bci, (void)context;
    vector_push(&records_in_use, (uintptr_t)method->holder);
    return true;
}

static void pin_thread(Thread *thread) {
    scan_stack(thread, pin_word);
    if (is_unloading) walk_frames(thread, note_method, NULL);
    for (Ref *handle = thread->handles; handle < thread->handle_top; handle++)
        pin_if_reference(*handle);
    for (size_t i = 0; i < thread->pinned.count; i++) pin(thread->pinned.items[i]);
    for (uint64_t *lock = thread->locks; lock < thread->state.lock_top; lock++) pin((Ref)*lock);
    pin(thread->blocker);
}

/* Pins come first, before anything has moved. */
void prepare_roots(Collection kind) {
    is_unloading = kind != COLLECT_YOUNG;
    records_in_use.count = 0;
    for (Thread *thread = all_threads; thread; thread = thread->next) pin_thread(thread);
}

void trace_class(Class *type) {
    for (Root *root = type->roots; root; root = root->next) trace_root(root->place);
    if (type->array) trace_root(&type->array->mirror);
    if (type->nest_host) trace_root(&type->nest_host->mirror);
    for (uint32_t i = 0; type->layout && i < type->layout->supertypes.count; i++)
        trace_root(&type->supertypes[i + 1]->mirror);
}

static int descending(const void *a, const void *b) {
    return (*(uintptr_t *)a < *(uintptr_t *)b) - (*(uintptr_t *)a > *(uintptr_t *)b);
}

/* A class's fields and methods follow its record. */
static bool is_in_use(const Class *type) {
    uintptr_t end = type->table ? (uintptr_t)(type->methods + method_count(type)) : (uintptr_t)type;
    size_t low = 0, high = records_in_use.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (records_in_use.items[middle] > end)
            low = middle + 1;
        else
            high = middle;
    }
    return low < records_in_use.count && records_in_use.items[low] >= (uintptr_t)type;
}

static void list_new_classes(void) {
    static const Class *newest_listed;
    for (const Class *type = journal->classes; type != newest_listed; type = type->next)
        vector_push(&loaded_classes, (uintptr_t)type);
    newest_listed = journal->classes;
}

void trace_roots(Collection kind) {
    for (Thread *thread = all_threads; thread; thread = thread->next) {
        trace_root(&thread->object);
        trace_root(&thread->state.current);
        trace_root(&thread->state.exception);
        trace_root(&thread->scoped_value_cache);
    }
    for (size_t i = 0; i < permanent_places.count; i++)
        trace_root((Ref *)permanent_places.items[i]);
    for (size_t i = 0; i < handle_tables[0].count; i++) trace_root(&handle_tables[0].entries[i]);
    if (kind == COLLECT_YOUNG) {
        size_t kept = 0;
        for (size_t i = 0; i < young_places.count; i++) {
            Ref *place = (Ref *)young_places.items[i];
            trace_root(place);
            if (heap.flags[block_of(*place)] & YOUNG) young_places.items[kept++] = (uintptr_t)place;
        }
        young_places.count = kept;
        return;
    }
    young_places.count = 0;
    if (records_in_use.count)
        qsort(records_in_use.items, records_in_use.count, sizeof(uintptr_t), descending);
    list_new_classes();
    for (size_t i = 0; i < loaded_classes.count; i++) {
        Class *type = (Class *)loaded_classes.items[i];
        if (!type->is_collectable || is_in_use(type)) trace_root(&type->mirror);
    }
}

static void unload_dead_classes(void) {
    size_t kept = 0;
    for (size_t i = 0; i < loaded_classes.count; i++) {
        Class *type = (Class *)loaded_classes.items[i];
        if (update_if_live(&type->mirror)) {
            loaded_classes.items[kept++] = (uintptr_t)type;
        } else {
            type->mirror = 0;
            statistics.classes_unloaded += type->table != NULL;
        }
    }
    loaded_classes.count = kept;
}

void sweep_roots(Collection kind) {
    for (size_t i = 0; i < handle_tables[1].count; i++)
        if (!update_if_live(&handle_tables[1].entries[i])) handle_tables[1].entries[i] = 0;
    if (kind == COLLECT_YOUNG) return;
    sweep_interned_strings(update_if_live);
    unload_dead_classes();
    release_dead_loaders();
}
