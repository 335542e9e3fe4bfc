/* Run-time packages and modules (JVMS 5.3.6).
 *
 * java.lang.Module decides what is read and exported and reports each decision here, so that
 * access checks need not call Java. A package has one record per loader, so two classes are in
 * the same run-time package exactly if they point to the same record.
 */
#include "modules.h"

#include "calls.h"
#include "heap.h"

Module java_base = {.name = "java.base", .loader = &boot_loader};

/* Every named module, by its loader's address and its name. Under the metadata lock. */
static Map named_modules;

/* --- Packages --- */

static Package *package_for_locked(Loader *loader, const char *name, size_t length) {
    Package *package = map_get(&loader->packages, name, length);
    if (LIKELY(package)) return package;
    package = allocate_zeroed(sizeof *package + length + 1);
    package->name = memcpy(package + 1, name, length);
    bool is_early = loader == &boot_loader && !java_base.object;
    package->module = is_early ? &java_base : &loader->unnamed_module;
    map_put(&loader->packages, package->name, length, package);
    return package;
}

Package *package_for(Loader *loader, const char *name, size_t length) {
    pthread_mutex_lock(&metadata_lock);
    Package *package = package_for_locked(loader, name, length);
    pthread_mutex_unlock(&metadata_lock);
    return package;
}

Package *find_package(Loader *loader, const char *name) {
    pthread_mutex_lock(&metadata_lock);
    Package *package = map_get(&loader->packages, name, strlen(name));
    pthread_mutex_unlock(&metadata_lock);
    return package;
}

/* --- Module objects --- */

static Loader *loader_of_module(Ref object) {
    return loader_of(FIELD(Ref, object, "java/lang/Module", "loader"));
}

Module *module_of(Ref object) {
    Module *module = AT(Module *, object, HIDDEN_SLOT_OFFSET);
    return module ? module : &loader_of_module(object)->unnamed_module;
}

Ref module_object(const Module *module) {
    Ref *handle = LOAD_ACQUIRE(module->object);
    if (handle) return *handle;
    Ref loader = module->name ? 0 : loader_object(module->loader);
    return loader ? FIELD(Ref, loader, "java/lang/ClassLoader", "unnamedModule") : 0;
}

static bool is_permanent(const Loader *loader) {
    return loader == &boot_loader || loader->is_builtin;
}

static Ref *new_module_handle(const Loader *loader, Ref object) {
    return new_global_handle(object, !is_permanent(loader));
}

void set_boot_unnamed_module(Ref object) {
    STORE_RELEASE(boot_loader.unnamed_module.object, new_module_handle(&boot_loader, object));
}

/* A module outside any layer may be unreachable before its first class is defined. So it joins the
 * list that a loader has only to keep things alive. */
static bool keep_with_loader(const Loader *loader, Ref object) {
    if (is_permanent(loader)) return true;
    Ref list = FIELD(Ref, loader_object(loader), "java/lang/ClassLoader", "classes");
    if (!monitor_enter(list)) return false;
    call_method(BOOT_METHOD("java/util/ArrayList", "add", "(Ljava/lang/Object;)Z"),
                ARGUMENTS(ref_value(list), ref_value(object)));
    monitor_exit(list);
    return !has_exception();
}

static void give_early_mirrors_their_module(Ref object) {
    for (Class *type = LOAD_ACQUIRE(journal->classes); type; type = type->next)
        if (type->mirror) SET_REF_FIELD(type->mirror, "java/lang/Class", "module", object);
}

/* --- Defining a module --- */

static bool check_package_names(const Loader *loader, Ref names) {
    if (loader == &boot_loader || loader->is_trusted) return true;
    for (int32_t i = 0; i < array_length(names); i++) {
        SCOPED_TEXT name = string_text(ELEMENTS(Ref, names)[i]);
        if (strcmp(name, "java") && strncmp(name, "java.", 5)) continue;
        SCOPED_TEXT loader_class = external_name(class_of(loader_object(loader)));
        throw_new("java/lang/IllegalArgumentException",
                  "Class loader (instance of): %s tried to define prohibited package name: %s",
                  loader_class, name);
        return false;
    }
    return true;
}

/* Why a module cannot have these packages (malloc'd), or null. */
static char *package_conflict(const Module *module, const Vector *packages) {
    for (size_t i = 0; i < packages->count; i++) {
        const Package *package = (Package *)packages->items[i];
        const char *owner = package->module->name;
        if (owner && package->module != module)
            return format_text("Package %s for module %s is already in another module, %s, "
                               "defined to the class loader",
                               package->name, module->name, owner);
        if (!owner && package->has_classes)
            return format_text("Package %s for module %s is already in the unnamed module "
                               "defined to the class loader",
                               package->name, module->name);
    }
    return NULL;
}

/* Registers the module with all its packages, or else says why not. Needs the metadata lock. */
static char *register_module(Module *module, const Vector *packages) {
    char *key = format_text("%p %s", (void *)module->loader, module->name);
    char *conflict = map_get(&named_modules, key, strlen(key))
                         ? format_text("Module %s is already defined", module->name)
                         : package_conflict(module, packages);
    if (conflict) {
        free(key);
        return conflict;
    }
    map_put(&named_modules, key, strlen(key), module);
    for (size_t i = 0; i < packages->count; i++) ((Package *)packages->items[i])->module = module;
    return NULL;
}

static Vector packages_named(Loader *loader, Ref names) {
    Vector packages = {0};
    for (int32_t i = 0; i < array_length(names); i++) {
        SCOPED_TEXT name = internal_name_of(ELEMENTS(Ref, names)[i]);
        vector_push(&packages, (uintptr_t)package_for(loader, name, strlen(name)));
    }
    return packages;
}

static const char *lasting_copy(const char *text) {
    return text ? arena_text(text, strlen(text)) : NULL;
}

void define_module(Ref object, bool is_open, const char *version, const char *location,
                   Ref package_names) {
    Loader *loader = loader_of_module(object);
    if (!check_package_names(loader, package_names) || !keep_with_loader(loader, object)) return;

    SCOPED_TEXT name = string_text(FIELD(Ref, object, "java/lang/Module", "name"));
    bool is_java_base = loader == &boot_loader && !java_base.object && !strcmp(name, "java.base");
    Module *module = is_java_base ? &java_base : allocate_zeroed(sizeof *module);
    Vector packages = packages_named(loader, package_names);
    Module defined = {.name = lasting_copy(name),
                      .version = lasting_copy(version),
                      .location = lasting_copy(location),
                      .loader = loader,
                      .object = new_module_handle(loader, object),
                      .is_open = is_open};

    pthread_mutex_lock(&metadata_lock);
    *module = defined;
    SCOPED_TEXT conflict = register_module(module, &packages);
    pthread_mutex_unlock(&metadata_lock);
    free(packages.items);

    if (conflict) {
        delete_global_handle(module->object);
        if (!is_java_base) free(module);
        throw_new("java/lang/IllegalStateException", "%s", conflict);
        return;
    }
    AT(Module *, object, HIDDEN_SLOT_OFFSET) = module;
    if (is_java_base) give_early_mirrors_their_module(object);
}

/* --- Reads and exports. The flags are only ever set, so they are read without the lock. --- */

static void add_module(Vector *modules, const Module *module) {
    pthread_mutex_lock(&metadata_lock);
    vector_push(modules, (uintptr_t)module);
    pthread_mutex_unlock(&metadata_lock);
}

static bool has_module(const Vector *modules, const Module *module) {
    pthread_mutex_lock(&metadata_lock);
    bool found = vector_contains(modules, (uintptr_t)module);
    pthread_mutex_unlock(&metadata_lock);
    return found;
}

void add_read(Module *reader, const Module *other) {
    if (!other)
        STORE_RELEASE(reader->reads_unnamed, true);
    else if (!module_reads(reader, other))
        add_module(&reader->reads, other);
}

void add_export(Package *package, const Module *user) {
    if (!user)
        STORE_RELEASE(package->is_exported_to_unnamed, true);
    else if (!is_exported_to(package, user))
        add_module(&package->exported_to, user);
}

void export_to_everyone(Package *package) { STORE_RELEASE(package->is_exported, true); }

bool module_reads(const Module *reader, const Module *other) {
    if (!reader->name || other == &java_base || other == reader) return true;
    if (!other->name && LOAD_ACQUIRE(reader->reads_unnamed)) return true;
    return has_module(&reader->reads, other);
}

bool is_exported_to(const Package *package, const Module *user) {
    const Module *owner = package->module;
    if (LOAD_ACQUIRE(package->is_exported) || owner == user || !owner->name || owner->is_open)
        return true;
    if (!user->name && LOAD_ACQUIRE(package->is_exported_to_unnamed)) return true;
    return has_module(&package->exported_to, user);
}
