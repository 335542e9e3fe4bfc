/* Loading and defining classes (JVMS 5.3). */
#include <unistd.h>

#include "calls.h"
#include "events/events.h"
#include "heap.h"
#include "preparation.h"

#define LOADER "java/lang/ClassLoader"
#define NO_DEFINITION "java/lang/NoClassDefFoundError"
#define NOT_FOUND "java/lang/ClassNotFoundException"
#define INCOMPATIBLE "java/lang/IncompatibleClassChangeError"

/* The classes whose supertypes this thread is loading. */
typedef struct Derivation {
    struct Derivation *outer;
    Loader *loader;
    const char *name;
} Derivation;
static __thread Derivation *derivations;

Class *find_loaded_class(Loader *loader, const char *name) {
    pthread_mutex_lock(&metadata_lock);
    Class *type = map_get(&loader->classes, name, strlen(name));
    pthread_mutex_unlock(&metadata_lock);
    return type;
}

/* Returns what the loader then has under that name; null if a constraint forbids this class. */
static Class *record_class(Loader *loader, Class *type, bool is_new) {
    size_t length = strlen(type->name);
    pthread_mutex_lock(&metadata_lock);
    Class *recorded = map_get(&loader->classes, type->name, length);
    if (!recorded && (type->is_hidden || satisfies_constraints(loader, type))) {
        if (!type->is_hidden) map_put(&loader->classes, type->name, length, type);
        if (is_new) publish_class(type);
        recorded = type;
    }
    pthread_mutex_unlock(&metadata_lock);
    if (recorded) return recorded;
    SCOPED_TEXT who = describe_loader(loader);
    SCOPED_TEXT name = external_name(type);
    throw_new(
        "java/lang/LinkageError",
        "loader constraint violation: loader %s wants to load class %s. A different class with"
        " the same name was previously loaded by a loader that must agree with it.",
        who, name);
    return NULL;
}

/* The loader's list of classes is what keeps them from being unloaded before it. */
static bool keep_with_loader(Loader *loader, Class *type) {
    if (type->is_collectable && loader->object)
        call_method(BOOT_METHOD(LOADER, "addClass", NULL),
                    ARGUMENTS(ref_value(loader_object(loader)), ref_value(type->mirror)));
    return !has_exception();
}

static const Answer *ask_for_table(const Definition *definition, Class *draft, uint32_t flags) {
    const Answer *answer = find_answer(draft->key);
    if (answer) return answer;
    SCOPED_TEXT buffer = draft->is_in_image ? allocate_zeroed(draft->source_size) : NULL;
    if (buffer) read_class_file(draft, buffer);
    uintptr_t bytes = buffer ? (uintptr_t)buffer : (uintptr_t)definition->bytes;
    return ask(draft->key,
               (PythonRequest){ASK_CLASS, .arguments = {bytes, definition->length, flags}});
}

/* A class file that is defined again, as by each reloading of a plug-in, takes no more room. */
static uint64_t stow_once(Key key, const Definition *definition) {
    static Map stowed; /* by key; under the metadata lock */
    pthread_mutex_lock(&metadata_lock);
    void *place = map_get(&stowed, &key, sizeof key);
    if (!place) {
        place = (void *)arena_stow(definition->bytes, definition->length);
        map_put(&stowed, memcpy(arena_allocate(sizeof key), &key, sizeof key), sizeof key, place);
    }
    pthread_mutex_unlock(&metadata_lock);
    return (uintptr_t)place;
}

static const ClassTable *parse(const Definition *definition, Class *draft) {
    bool is_in_image = definition->image_location;
    draft->is_in_image = is_in_image;
    bool is_trusted = definition->loader->is_trusted || definition->has_vm_annotations;
    bool is_unchecked = is_in_image || definition->is_generated || options.skip_verification ||
                        definition->has_vm_annotations;
    uint32_t flags = (is_trusted ? DEFINE_TRUSTED : 0) | (is_unchecked ? DEFINE_UNCHECKED : 0) |
                     (options.enable_preview || is_in_image ? DEFINE_PREVIEW : 0);
    draft->source_size = definition->length;

    Key key = is_in_image ? derive_key(journal->image_key, definition->image_location, 0)
                          : key_of_bytes(definition->bytes, definition->length, (Key){0});
    draft->source = is_in_image ? definition->image_location : stow_once(key, definition);
    draft->key = derive_key(key, ASK_CLASS, flags);
    const Answer *answer = ask_for_table(definition, draft, flags);
    if (!answer->error_class) return (const ClassTable *)answer;
    const char *type = TEXT(answer, answer->error_class),
               *message = TEXT(answer, answer->error_message);
    const char *name = definition->name ? definition->name : "<Unknown>";
    if (strstr(type, "Version"))
        throw_new(type, "%s %s", name, message);
    else if (strstr(message, " in class file ")) /* the parser got as far as the name */
        throw_new(type, "%s", message);
    else
        throw_new(type, "%s in class file %s", message, name);
    return NULL;
}

static bool load_parents(const Class *draft, Class **parents) {
    const ClassTable *table = draft->table;
    for (Derivation *outer = derivations; outer; outer = outer->outer) {
        if (outer->loader != draft->loader || strcmp(outer->name, draft->name)) continue;
        throw_new("java/lang/ClassCircularityError", "%s", draft->name);
        return false;
    }
    if (!check_stack()) return false;
    Derivation derivation = {derivations, draft->loader, draft->name};
    derivations = &derivation;
    const uint16_t *interfaces = ITEMS(uint16_t, table, table->interfaces);
    for (uint32_t i = 0; i < table->interfaces.count && !has_exception(); i++)
        parents[i + 1] = load_class(draft->loader, pool_name(draft, interfaces[i]));
    if (table->super_index && !has_exception())
        parents[0] = load_class(draft->loader, pool_name(draft, table->super_index));
    derivations = derivation.outer;
    return !has_exception();
}

static bool is_permitted(const Class *draft, const Class *parent) {
    List permitted = parent->table->permitted;
    if (!permitted.offset) return true;
    if (parent->package->module != draft->package->module) return false;
    if (!(draft->table->access & ACC_PUBLIC) && parent->package != draft->package) return false;
    for (uint32_t i = 0; i < permitted.count; i++)
        if (!strcmp(pool_name(parent, ITEMS(uint16_t, parent->table, permitted)[i]), draft->name))
            return true;
    return false;
}

/* JVMS 5.3.5, steps 3 and 4. */
static bool check_parent(Class *draft, Class *parent, bool is_superclass) {
    const char *fault = NULL;
    if (is_superclass && parent->is_interface)
        fault = "class %s has interface %s as super class";
    else if (!is_superclass && !parent->is_interface)
        fault = "class %s can not implement %s, because it is not an interface";
    else if (class_access(parent) & ACC_FINAL)
        fault = "class %s cannot inherit from final class %s";
    else if (!is_permitted(draft, parent))
        fault = is_superclass ? "class %s cannot inherit from sealed class %s"
                              : "class %s cannot implement sealed interface %s";
    if (!fault) return draft->loader == &boot_loader || check_supertype_access(draft, parent);
    SCOPED_TEXT name = external_name(draft);
    SCOPED_TEXT parent_name = external_name(parent);
    throw_new(INCOMPATIBLE, fault, name, parent_name);
    return false;
}

/* The layout also depends on which superclasses share the class's run-time package. */
static const LayoutTable *lay_out(Class *draft, Class **parents) {
    Key key = derive_key(draft->key, draft->loader == &boot_loader, draft->is_hidden);
    for (uint32_t i = !parents[0]; i <= draft->table->interfaces.count; i++) {
        if (!check_parent(draft, parents[i], i == 0)) return NULL;
        key = derive_key(key, parents[i]->key.low, parents[i]->key.high);
    }
    for (Class *above = parents[0]; above; above = above->super)
        if (above->package == draft->package) key = derive_key(key, above->depth, 0);
    draft->key = key;
    PythonRequest request = {ASK_LAYOUT, .arguments = {(uintptr_t)draft, (uintptr_t)parents}};
    const Answer *answer = ask(derive_key(key, ASK_LAYOUT, 0), request);
    return answer_is_good(answer) ? (const LayoutTable *)answer : NULL;
}

static bool check_name(const Definition *definition, const char *name) {
    if (definition->name && !definition->is_hidden && strcmp(definition->name, name)) {
        throw_new(NO_DEFINITION, "%s (wrong name: %s)", definition->name, name);
    } else if (!definition->loader->is_trusted && !strncmp(name, "java/", 5)) {
        throw_new("java/lang/SecurityException", "Prohibited package name: %s", name);
    }
    return !has_exception();
}

static Class *derive_class(const Definition *definition) {
    Class draft = {.loader = definition->loader,
                   .is_hidden = definition->is_hidden,
                   .is_boot = definition->loader == &boot_loader};
    if (!(draft.table = parse(definition, &draft))) return NULL;
    draft.name = pool_name(&draft, draft.table->this_index);
    if (!check_name(definition, draft.name)) return NULL;
    if (draft.is_hidden && definition->name) draft.name = definition->name;
    const char *last_slash = strrchr(draft.name, '/');
    draft.package = package_for(draft.loader, draft.name, last_slash ? last_slash - draft.name : 0);
    Class *parents[draft.table->interfaces.count + 1];
    parents[0] = NULL;
    const LayoutTable *layout = load_parents(&draft, parents) ? lay_out(&draft, parents) : NULL;
    if (!layout) return NULL;

    Class *type = allocate_class(draft.table, layout);
    type->key = draft.key;
    type->name = draft.name;
    type->loader = draft.loader;
    type->package = draft.package;
    type->is_hidden = draft.is_hidden;
    type->is_boot = draft.is_boot;
    type->source = draft.source;
    type->source_size = draft.source_size;
    type->is_in_image = draft.is_in_image;
    type->nest_host = definition->nest_host;
    type->is_trusted =
        draft.loader->is_trusted || definition->is_generated || definition->has_vm_annotations;
    type->is_collectable = !draft.loader->is_builtin || (draft.is_hidden && !definition->is_strong);
    if (type->is_hidden) {
        SCOPED_TEXT name = format_text("%s+0x%016x", draft.name, ADDRESS(type));
        type->name = arena_text(name, strlen(name));
    }
    return prepare_class(type, parents) ? type : NULL;
}

/* The rest of the arena is for the JDK and the compiler, so that the program can end in order. */
static bool check_room(const Definition *definition) {
    enum { RESERVE = 40 << 20 };
    if (definition->loader->is_trusted || arena_room() > RESERVE + 2 * definition->length)
        return true;
    throw_out_of_memory("Metaspace");
    return false;
}

Class *define_class(const Definition *definition) {
    Class *type = check_room(definition) ? derive_class(definition) : NULL;
    if (!type) return NULL;
    if (definition->protection_domain)
        SET_REF_FIELD(type->mirror, "java/lang/Class", "protectionDomain",
                      definition->protection_domain);
    if (definition->class_data)
        SET_REF_FIELD(type->mirror, "java/lang/Class", "classData", definition->class_data);
    Class *recorded = record_class(type->loader, type, true);
    if (!recorded) return NULL;
    if (recorded != type) {
        if (definition->is_found) return recorded;
        SCOPED_TEXT who = describe_loader(type->loader);
        SCOPED_TEXT name = external_name(type);
        throw_new("java/lang/LinkageError",
                  "loader %s attempted duplicate class definition for %s.", who, name);
        return NULL;
    }
    type->package->has_classes = true;
    event_class_loaded(type, definition->source);
    bool is_weak = type->is_hidden && !definition->is_strong;
    return is_weak || keep_with_loader(type->loader, type) ? type : NULL;
}

Class *find_boot_class(const char *name) {
    Class *type = find_loaded_class(&boot_loader, name);
    return type || is_resolving_quietly ? type : read_boot_class(name);
}

static Class *call_load_class(Loader *loader, const char *name) {
    SCOPED_TEXT dotted = replace_char(strdup(name), '/', '.');
    Ref object = loader_object(loader), string = new_string(dotted);
    bool needs_lock = !FIELD(Ref, object, LOADER, "parallelLockMap");
    if (!string || (needs_lock && !monitor_enter(object))) return NULL;
    Method *load = BOOT_METHOD(LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
    Ref mirror = call_virtual(load, ARGUMENTS(ref_value(object), ref_value(string))).ref;
    if (needs_lock) monitor_exit(object);
    if (has_exception() || !mirror) return NULL;
    Class *type = class_of_mirror(mirror);
    if (!type->table || strcmp(type->name, name)) return NULL;
    if (type->loader != loader && !keep_with_loader(loader, type)) return NULL;
    return record_class(loader, type, false);
}

static Class *find_class(Loader *loader, const char *name);

/* These two return null without throwing if there is no such class. */
static Class *find_descriptor(Loader *loader, const char *descriptor) {
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions, *end = strchr(element, ';');
    Class *type = primitive_class(*element);
    if (dimensions > MAX_DIMENSIONS || (dimensions && *element == 'V')) return NULL;
    if (*element == 'L' && end && element[1] != '[') {
        char name[end - element];
        *(char *)mempcpy(name, element + 1, end - element - 1) = 0;
        type = find_class(loader, name);
    }
    while (type && dimensions--) type = array_class(type);
    return type;
}

static Class *find_class(Loader *loader, const char *name) {
    if (*name == '[') {
        Class *type = strlen(name) <= UINT16_MAX ? find_descriptor(loader, name) : NULL;
        return type && !strcmp(type->name, name) ? type : NULL;
    }
    if (loader == &boot_loader) return find_boot_class(name);
    Class *type = find_loaded_class(loader, name);
    if (type) return type;
    /* The built-in loaders would only find the way to java.base, and no one can tell. */
    if (loader->is_builtin && (type = find_loaded_class(&boot_loader, name)) &&
        type->package->module == &java_base)
        return record_class(loader, type, false);
    return is_resolving_quietly ? NULL : call_load_class(loader, name);
}

Class *request_class(Loader *loader, const char *name) {
    Class *type = find_class(loader, name);
    if (!type && !has_exception()) throw_new(NOT_FOUND, "%s", name);
    return type;
}

static Class *require_found(Class *type, const char *name, size_t length) {
    if (type || is_resolving_quietly || (has_exception() && !exception_is(NOT_FOUND))) return type;
    SCOPED_TEXT copy = strndup(name, length);
    throw_with_cause(NO_DEFINITION, copy, take_exception());
    return NULL;
}

Class *load_class(Loader *loader, const char *name) {
    return require_found(find_class(loader, name), name, strlen(name));
}

Class *load_descriptor(Loader *loader, const char *descriptor) {
    bool is_class = *descriptor == 'L';
    Class *type = find_descriptor(loader, descriptor);
    return type ? type
                : require_found(NULL, descriptor + is_class,
                                skip_descriptor(descriptor) - descriptor - 2 * is_class);
}

Ref load_parameter_types(Loader *loader, const char *descriptor) {
    int32_t count = 0;
    for (const char *next = descriptor + 1; *next != ')'; next = skip_descriptor(next)) count++;
    Ref types = new_array_of(BOOT_CLASS("java/lang/Class"), count);
    descriptor++;
    for (int32_t i = 0; types && i < count; i++, descriptor = skip_descriptor(descriptor)) {
        Class *type = load_descriptor(loader, descriptor);
        if (!type) return 0;
        set_element(types, i, type->mirror);
    }
    return types;
}

/* The VM may first need a class while an exception is pending. */
Class *require_class(const char *name) {
    Ref pending = take_exception();
    bool was_quiet = is_resolving_quietly;
    is_resolving_quietly = false;
    Class *type = find_boot_class(name);
    if (!type) fatal("cannot load the JDK's class %s", name);
    is_resolving_quietly = was_quiet;
    throw_object(pending);
    return type;
}

Method *require_method(const char *class_name, const char *name, const char *descriptor) {
    Method *method = declared_method(require_class(class_name), name, descriptor);
    if (!method) fatal("this JDK has no method %s.%s", class_name, name);
    return method;
}

Field *require_field(const char *class_name, const char *name) {
    Field *field = declared_field(require_class(class_name), name, NULL);
    if (!field) fatal("this JDK has no field %s.%s", class_name, name);
    return field;
}
