/* Access control (JVMS 5.4.4): which classes and members a class may name, and the nests that
 * share private members. Each rule is a predicate; a refusal is worded only once it is certain. */
#include "modules.h"
#include "resolution.h"

#define ILLEGAL_ACCESS "java/lang/IllegalAccessError"

/* --- Classes --- */

static bool can_access_class(const Class *user, const Class *target) {
    target = innermost_element(target);
    if (target->package == user->package || !target->table) return true;
    const Module *module = user->package->module;
    return (target->table->access & ACC_PUBLIC) && module_reads(module, target->package->module) &&
           is_exported_to(target->package, module);
}

static char *module_label(const Module *module) {
    if (module->name) return format_text("module %s", module->name);
    Ref object = module_object(module);
    return format_text("unnamed module @0x%x", object ? identity_hash(object) : 0);
}

static void refuse_across_modules(const Class *user, const Class *target, const char *prefix) {
    SCOPED_TEXT user_name = external_name(user);
    SCOPED_TEXT target_name = external_name(target);
    SCOPED_TEXT from = module_label(user->package->module);
    SCOPED_TEXT to = module_label(target->package->module);
    int package_length = strlen(target->package->name);
    SCOPED_TEXT reason =
        module_reads(user->package->module, target->package->module)
            ? format_text("%s does not export %.*s to %s", to, package_length, target_name, from)
            : format_text("%s does not read %s", from, to);
    throw_new(ILLEGAL_ACCESS, "%sclass %s (in %s) cannot access class %s (in %s) because %s",
              prefix, user_name, from, target_name, to, reason);
}

static void refuse_class(const Class *user, const Class *target) {
    if (target->table->access & ACC_PUBLIC) return refuse_across_modules(user, target, "");
    SCOPED_TEXT user_name = external_name(user);
    SCOPED_TEXT target_name = external_name(target);
    SCOPED_TEXT places = describe_class_pair(target, user);
    throw_new(ILLEGAL_ACCESS, "failed to access class %s from class %s (%s)", target_name,
              user_name, places);
}

bool check_class_access(Class *user, Class *target) {
    if (LIKELY(can_access_class(user, target))) return true;
    if (!is_resolving_quietly) refuse_class(user, innermost_element(target));
    return false;
}

bool check_supertype_access(const Class *type, const Class *parent) {
    if (LIKELY(can_access_class(type, parent))) return true;
    if (parent->table->access & ACC_PUBLIC) {
        refuse_across_modules(type, parent,
                              parent->is_interface ? "superinterface check failed: "
                                                   : "superclass access check failed: ");
        return false;
    }
    SCOPED_TEXT name = external_name(type);
    SCOPED_TEXT parent_name = external_name(parent);
    SCOPED_TEXT places = describe_class_pair(type, parent);
    const char *role = parent->is_interface                   ? "superinterface"
                       : parent->table->access & ACC_ABSTRACT ? "abstract superclass"
                                                              : "superclass";
    throw_new(ILLEGAL_ACCESS, "class %s cannot access its %s %s (%s)", name, role, parent_name,
              places);
    return false;
}

/* --- Nests --- */

static bool lists_nest_member(const Class *host, const Class *member) {
    if (!host->table || host->package != member->package) return false;
    const uint16_t *members = ITEMS(uint16_t, host->table, host->table->nest_members);
    for (uint32_t i = 0; i < host->table->nest_members.count; i++)
        if (!strcmp(pool_name(host, members[i]), member->name)) return true;
    return false;
}

/* A class whose claim to a host does not hold is its own host. Null if that cannot be told now:
 * while resolving quietly, or with a VirtualMachineError pending. */
static Class *determine_nest_host(Class *type) {
    Class *host = LOAD_ACQUIRE(type->nest_host);
    if (type->is_hidden) return host ? determine_nest_host(host) : type;
    if (LIKELY(host)) return host;
    if (!type->table || !type->table->nest_host) return type;

    host = resolve_class_entry(type, type->table->nest_host);
    if (!host) {
        if (is_resolving_quietly || exception_is("java/lang/VirtualMachineError")) return NULL;
        take_exception();
    }
    COMPARE_AND_SET(type->nest_host, NULL, host && lists_nest_member(host, type) ? host : type);
    return type->nest_host;
}

Class *nest_host_of(Class *type) {
    Class *host = determine_nest_host(type);
    if (!host && !is_resolving_quietly) take_exception();
    return host ? host : type;
}

static bool are_nestmates(Class *a, Class *b) {
    if (a->package != b->package) return false;
    if (a->nest_host == b) return true;
    Class *host = determine_nest_host(a);
    return host && host == determine_nest_host(b);
}

/* --- Members --- */

/* It may also be false because finding a nest host threw. */
static bool can_access_member(Class *user, Class *owner, Class *holder, uint16_t access) {
    if ((access & ACC_PUBLIC) || user == holder) return true;
    if (access & ACC_PRIVATE) return are_nestmates(user, holder);
    if (user->package == holder->package) return true;
    if (!(access & ACC_PROTECTED) || !is_subtype(user, holder)) return false;
    return (access & ACC_STATIC) || is_subtype(user, owner) || is_subtype(owner, user);
}

static bool should_word_refusal(void) { return !is_resolving_quietly && !has_exception(); }

/* Takes over `member`, which is malloc'd. */
static void refuse_member(const Class *user, const Class *holder, uint16_t access, char *member) {
    SCOPED_TEXT user_name = external_name(user);
    SCOPED_TEXT places = describe_class_pair(user, holder);
    throw_new(ILLEGAL_ACCESS, "class %s tried to access %s%s%s%s (%s)", user_name,
              access & ACC_ABSTRACT ? "abstract " : "", access & ACC_PROTECTED ? "protected " : "",
              access & ACC_PRIVATE ? "private " : "", member, places);
    free(member);
}

bool check_field_access(Class *user, Class *owner, const Field *field) {
    uint16_t access = field->info->access;
    if (LIKELY(can_access_member(user, owner, field->holder, access))) return true;
    if (!should_word_refusal()) return false;
    SCOPED_TEXT holder = external_name(field->holder);
    refuse_member(user, field->holder, access, format_text("field %s.%s", holder, NAME_OF(field)));
    return false;
}

bool check_method_access(Class *user, Class *owner, const Method *method) {
    uint16_t access = method->info->access;
    if (is_array(owner) && !strcmp(NAME_OF(method), "clone")) return true; /* JLS 10.7 */
    if (LIKELY(can_access_member(user, owner, method->holder, access))) return true;
    if (!should_word_refusal()) return false;
    SCOPED_TEXT name =
        describe_method(method->holder->name, NAME_OF(method), DESCRIPTOR_OF(method));
    refuse_member(user, method->holder, access, format_text("method '%s'", name));
    return false;
}
