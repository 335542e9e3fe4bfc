/* The VM's record of each class loader. */
#include "calls.h"
#include "classes.h"
#include "heap.h"

Loader boot_loader = {
    .unnamed_module = {.loader = &boot_loader}, .is_builtin = true, .is_trusted = true};

static Vector loaders; /* all but the boot loader and the dead ones; under the metadata lock */

static void list_loader(Loader *loader) {
    pthread_mutex_lock(&metadata_lock);
    vector_push(&loaders, (uintptr_t)loader);
    pthread_mutex_unlock(&metadata_lock);
}

Loader *loader_of(Ref object) {
    if (!object) return &boot_loader;
    Loader **slot = &AT(Loader *, object, HIDDEN_SLOT_OFFSET);
    if (LIKELY(LOAD_ACQUIRE(*slot))) return *slot;
    const Class *type = class_of(object);
    Loader *loader = arena_allocate(sizeof *loader);
    loader->unnamed_module.loader = loader;
    loader->object = new_global_handle(object, true);
    if (type->loader == &boot_loader) {
        loader->is_trusted =
            !strcmp(type->name, "jdk/internal/loader/ClassLoaders$PlatformClassLoader");
        loader->is_builtin = loader->is_trusted ||
                             !strcmp(type->name, "jdk/internal/loader/ClassLoaders$AppClassLoader");
    }
    if (COMPARE_AND_SET(*slot, NULL, loader))
        list_loader(loader);
    else
        delete_global_handle(loader->object);
    return *slot;
}

Ref system_loader(void) {
    return call_static(BOOT_METHOD("java/lang/ClassLoader", "getSystemClassLoader", NULL), NULL)
        .ref;
}

/* The record itself stays, so that no other loader or module is taken for it. */
static void release_loader(Loader *loader) {
    for (uint32_t i = 0; i < loader->packages.capacity; i++) {
        Package *package = loader->packages.entries[i].value;
        if (package) free(package->exported_to.items);
        free(package);
    }
    free(loader->packages.entries);
    free(loader->classes.entries);
    delete_global_handle_locked(loader->object);
    *loader = (Loader){0};
}

void release_dead_loaders(void) {
    size_t kept = 0;
    for (size_t i = 0; i < loaders.count; i++) {
        Loader *loader = (Loader *)loaders.items[i];
        if (loader_object(loader))
            loaders.items[kept++] = (uintptr_t)loader;
        else
            release_loader(loader);
    }
    loaders.count = kept;
}
