/* Loader constraints (JVMS 5.3.4): two loaders whose classes share a descriptor must mean the same
 * class by each name in it.
 *
 * Only a loader that has not loaded the name yet needs a record, a promise. Promises that must be
 * kept with the same class form a union-find tree, whose root knows that class once anyone does.
 * So the cost does not grow with the number of loaders. All of it is under the metadata lock.
 */
#include "resolution.h"

typedef struct Promise {
    struct Promise *parent;
    Class *type;    /* of a root; null until a loader that is bound to it has the class */
    uint32_t users; /* its children, and its loader while that lives */
    char name[];
} Promise;

typedef struct {
    const Loader *loader;
    Map promises; /* by class name */
} Ledger;

enum { FIRST_SWEEP = 64 };
static Map ledgers; /* by the loader's address */
static uint32_t next_sweep = FIRST_SWEEP;

static bool is_dead(const Loader *loader) {
    return loader != &boot_loader && !loader_object(loader);
}

/* --- Ledgers --- */

static void release_promise(Promise *promise) {
    while (promise && --promise->users == 0) {
        Promise *parent = promise->parent;
        free(promise);
        promise = parent;
    }
}

static void free_ledger(Ledger *ledger) {
    for (uint32_t i = 0; i < ledger->promises.capacity; i++)
        release_promise(ledger->promises.entries[i].value);
    free(ledger->promises.entries);
    free(ledger);
}

static void file_ledger(Ledger *ledger) {
    map_put(&ledgers, &ledger->loader, sizeof ledger->loader, ledger);
}

/* Runs whenever the number of ledgers has doubled, which keeps its cost per ledger constant. */
static void sweep_dead_loaders(void) {
    Map old = ledgers;
    ledgers = (Map){0};
    for (uint32_t i = 0; i < old.capacity; i++) {
        Ledger *ledger = old.entries[i].value;
        if (ledger) (is_dead(ledger->loader) ? free_ledger : file_ledger)(ledger);
    }
    free(old.entries);
    next_sweep = MAX(2 * ledgers.count, FIRST_SWEEP);
}

static Ledger *find_ledger(const Loader *loader) {
    return map_get(&ledgers, &loader, sizeof loader);
}

static Ledger *ledger_for(const Loader *loader) {
    Ledger *ledger = find_ledger(loader);
    if (ledger) return ledger;
    if (ledgers.count >= next_sweep) sweep_dead_loaders();
    ledger = allocate_zeroed(sizeof *ledger);
    ledger->loader = loader;
    file_ledger(ledger);
    return ledger;
}

/* --- Promises --- */

static Promise *root_of(Promise *promise) {
    while (promise->parent) promise = promise->parent;
    /* Nothing is left of a dead loader's class that another could be confused with. */
    if (promise->type && is_dead(promise->type->loader)) promise->type = NULL;
    return promise;
}

static Promise *root_for(const Loader *loader, const char *name, size_t length) {
    Map *promises = &ledger_for(loader)->promises;
    Promise *promise = map_get(promises, name, length);
    if (promise) return root_of(promise);
    promise = allocate_zeroed(sizeof *promise + length);
    promise->users = 1;
    map_put(promises, memcpy(promise->name, name, length), length, promise);
    return promise;
}

static bool commit_to(Promise *root, Class *type) {
    if (!root->type) root->type = type;
    return root->type == type;
}

static bool unite(Promise *a, Promise *b) {
    if (a == b) return true;
    if (a->users < b->users) return unite(b, a);
    if (b->type && !commit_to(a, b->type)) return false;
    b->parent = a;
    a->users++;
    return true;
}

static bool constrain_name(const char *name, size_t length, const Loader *a, const Loader *b) {
    Class *in_a = map_get(&a->classes, name, length), *in_b = map_get(&b->classes, name, length);
    if (in_a && in_b) return in_a == in_b;
    if (in_a) return commit_to(root_for(b, name, length), in_a);
    if (in_b) return commit_to(root_for(a, name, length), in_b);
    return unite(root_for(a, name, length), root_for(b, name, length));
}

/* Only the boot and platform loaders may define these, and never the same package. */
static bool is_same_in_every_loader(const char *name) { return !strncmp(name, "java/", 5); }

bool satisfies_constraints(Loader *loader, Class *type) {
    if (is_same_in_every_loader(type->name)) return true;
    Ledger *ledger = find_ledger(loader);
    Promise *promise = ledger ? map_get(&ledger->promises, type->name, strlen(type->name)) : NULL;
    return !promise || commit_to(root_of(promise), type);
}

/* Imposes a descriptor's constraints. Returns the "Lname;" that violates one, or null. */
static const char *impose(const char *descriptor, const Class *a, const Class *b) {
    if (LIKELY(a->loader == b->loader)) return NULL;
    for (const char *start, *end = descriptor; (start = strchr(end, 'L'));) {
        const char *name = start + 1;
        end = strchr(name, ';');
        if (is_same_in_every_loader(name)) continue;
        pthread_mutex_lock(&metadata_lock);
        bool holds = constrain_name(name, end - name, a->loader, b->loader);
        pthread_mutex_unlock(&metadata_lock);
        if (!holds) return start;
    }
    return NULL;
}

/* --- Violations --- */

static char *describe_place(const Class *type) {
    SCOPED_TEXT name = external_name(type);
    SCOPED_TEXT module = describe_module_of(type);
    Ref loader = type->loader->is_builtin ? 0 : loader_object(type->loader);
    if (!loader) return format_text("%s is in %s", name, module);
    Ref parent = FIELD(Ref, loader, "java/lang/ClassLoader", "parent");
    SCOPED_TEXT parent_name = describe_loader(loader_of(parent));
    return format_text("%s is in %s, parent loader %s", name, module, parent_name);
}

/* The parts that the messages have in common, for the class that uses a descriptor and the one that
 * declares it. All are malloc'd. */
typedef struct {
    char *type, *user, *user_loader, *holder, *holder_loader, *places;
} Violation;

#define SCOPED_VIOLATION __attribute__((cleanup(free_violation))) Violation
static void free_violation(Violation *parts) {
    free(parts->type);
    free(parts->user);
    free(parts->user_loader);
    free(parts->holder);
    free(parts->holder_loader);
    free(parts->places);
}

static Violation describe_violation(const char *type, const Class *user, const Class *holder) {
    SCOPED_TEXT user_place = describe_place(user);
    SCOPED_TEXT holder_place = describe_place(holder);
    return (Violation){.type = source_type_name(type),
                       .user = external_name(user),
                       .user_loader = describe_loader(user->loader),
                       .holder = external_name(holder),
                       .holder_loader = describe_loader(holder->loader),
                       .places = format_text("%s; %s", user_place, holder_place)};
}

bool constrain_descriptor(const char *descriptor, const Class *a, const Class *b) {
    const char *culprit = impose(descriptor, a, b);
    if (LIKELY(!culprit) || is_resolving_quietly) return !culprit;
    SCOPED_VIOLATION parts = describe_violation(culprit, a, b);
    throw_new("java/lang/LinkageError",
              "loader constraint violation for class %s: when selecting overriding method the "
              "class loader %s of the selected method's type %s and the class loader %s for its "
              "super type %s have different Class objects for the type %s used in the signature "
              "(%s)",
              parts.user, parts.user_loader, parts.user, parts.holder_loader, parts.holder,
              parts.type, parts.places);
    return false;
}

bool check_field_constraints(const Class *user, const Field *field) {
    const Class *holder = field->holder;
    const char *culprit = impose(DESCRIPTOR_OF(field), user, holder);
    if (LIKELY(!culprit) || is_resolving_quietly) return !culprit;
    SCOPED_VIOLATION parts = describe_violation(culprit, user, holder);
    const char *kind = holder->is_interface                   ? "interface"
                       : holder->table->access & ACC_ABSTRACT ? "abstract class"
                                                              : "class";
    throw_new("java/lang/LinkageError",
              "loader constraint violation: when resolving field \"%s\" of type %s, the class "
              "loader %s of the current class, %s, and the class loader %s for the field's "
              "defining %s, %s, have different Class objects for type %s (%s)",
              NAME_OF(field), parts.type, parts.user_loader, parts.user, parts.holder_loader, kind,
              parts.holder, parts.type, parts.places);
    return false;
}

bool check_method_constraints(const Class *user, const Class *owner, const Method *method) {
    const char *culprit = impose(DESCRIPTOR_OF(method), user, method->holder);
    if (LIKELY(!culprit) || is_resolving_quietly) return !culprit;
    SCOPED_VIOLATION parts = describe_violation(culprit, user, method->holder);
    SCOPED_TEXT name = describe_method(owner->name, NAME_OF(method), DESCRIPTOR_OF(method));
    throw_new("java/lang/LinkageError",
              "loader constraint violation: when resolving %smethod '%s' the class loader %s of "
              "the current class, %s, and the class loader %s for the method's defining class, %s, "
              "have different Class objects for the type %s used in the signature (%s)",
              owner->is_interface ? "interface " : "", name, parts.user_loader, parts.user,
              parts.holder_loader, parts.holder, parts.type, parts.places);
    return false;
}
