/* java.lang.invoke.MemberName, the JDK's symbolic reference to a member.
 *
 * Resolving one does what linking the matching instruction would, and rewrites its class and flags
 * to describe the result. A method is then held by a ResolvedMethodName. A field is found again by
 * name, which happens only while a handle is being made.
 */
#include "calls.h"
#include "invoke.h"
#include "reflection.h"
#include "resolution.h"

enum { ACC_SYNTHETIC_METHOD = 0x1000 };

/* --- Describing a member --- */

static bool is_constructor(const Method *method) { return !strcmp(NAME_OF(method), "<init>"); }

static int32_t method_name_flags(const Method *method) {
    int32_t flags = method->info->access;
    /* It stands for a method of the name's own type, which collects no arguments. */
    if (is_polymorphic(method)) flags = (flags & ~ACC_VARARGS) | ACC_SYNTHETIC_METHOD;
    if (method->info->flags & MEMBER_CALLER_SENSITIVE) flags |= NAME_CALLER_SENSITIVE;
    if (is_hidden_frame(method)) flags |= NAME_HIDDEN;
    return flags | (is_constructor(method) ? NAME_IS_CONSTRUCTOR : NAME_IS_METHOD);
}

static void set_class_and_flags(Ref member_name, const Class *type, int32_t flags,
                                ReferenceKind kind) {
    SET_REF_FIELD(member_name, MEMBER_NAME, "clazz", type->mirror);
    FIELD(int32_t, member_name, MEMBER_NAME, "flags") = flags | kind << NAME_KIND_SHIFT;
}

/* The cheapest kind of call that reaches the right method from a reference to `owner`. */
static ReferenceKind call_kind(const Class *owner, const Method *method) {
    if (HAS_ACCESS(method, ACC_STATIC)) return REF_INVOKE_STATIC;
    if (HAS_ACCESS(method, ACC_PRIVATE | ACC_FINAL) || is_constructor(method) ||
        (method->holder->table->access & ACC_FINAL))
        return REF_INVOKE_SPECIAL;
    return owner->is_interface && method->holder->is_interface ? REF_INVOKE_INTERFACE
                                                               : REF_INVOKE_VIRTUAL;
}

static bool bind_method_name(Ref member_name, const Class *owner, Method *method,
                             ReferenceKind kind) {
    Ref resolved = new_resolved_method(method);
    if (!resolved) return false;
    SET_REF_FIELD(member_name, MEMBER_NAME, "method", resolved);
    /* The JDK expects a virtual call to name a class, even if an interface declares the method. */
    bool is_inherited = kind == REF_INVOKE_VIRTUAL && method->holder->is_interface;
    set_class_and_flags(member_name, is_inherited ? owner : method->holder,
                        method_name_flags(method), kind);
    return true;
}

void init_method_member_name(Ref member_name, Method *method) {
    bind_method_name(member_name, method->holder, method, call_kind(method->holder, method));
}

void init_field_member_name(Ref member_name, const Field *field, bool is_setter) {
    bool is_static = HAS_ACCESS(field, ACC_STATIC);
    int32_t flags = field->info->access | NAME_IS_FIELD;
    if (is_trusted_final(field)) flags |= NAME_TRUSTED_FINAL;
    ReferenceKind kind = is_setter ? (is_static ? REF_PUT_STATIC : REF_PUT_FIELD)
                                   : (is_static ? REF_GET_STATIC : REF_GET_FIELD);
    set_class_and_flags(member_name, field->holder, flags, kind);
}

/* --- Reading the symbolic reference --- */

static size_t descriptor_space(Ref mirror) { return strlen(class_of_mirror(mirror)->name) + 2; }

/* Returns the end of what it wrote. */
static char *write_descriptor(char *out, Ref mirror) {
    const Class *type = class_of_mirror(mirror);
    if (is_array(type)) return stpcpy(out, type->name);
    if (type->table) return stpcpy(stpcpy(stpcpy(out, "L"), type->name), ";");
    *out = type->letter;
    return out + 1;
}

static char *method_type_descriptor(Ref type) {
    Ref result = FIELD(Ref, type, "java/lang/invoke/MethodType", "rtype");
    Ref parameters = FIELD(Ref, type, "java/lang/invoke/MethodType", "ptypes");
    size_t space = sizeof "()" + descriptor_space(result);
    for (int32_t i = 0; i < array_length(parameters); i++)
        space += descriptor_space(ELEMENTS(Ref, parameters)[i]);

    char *descriptor = allocate_zeroed(space), *out = stpcpy(descriptor, "(");
    for (int32_t i = 0; i < array_length(parameters); i++)
        out = write_descriptor(out, ELEMENTS(Ref, parameters)[i]);
    write_descriptor(stpcpy(out, ")"), result);
    return descriptor;
}

/* From a descriptor string, a Class or a MethodType; malloc'd. */
static char *descriptor_of_type(Ref type) {
    if (class_of(type) == BOOT_CLASS("java/lang/String")) return string_text(type);
    if (class_of(type)->kind != CLASS_MIRROR) return method_type_descriptor(type);
    char *descriptor = allocate_zeroed(descriptor_space(type) + 1);
    write_descriptor(descriptor, type);
    return descriptor;
}

typedef struct {
    Class *owner;
    char *name, *descriptor; /* malloc'd */
    ReferenceKind kind;
} SymbolicName;

#define SCOPED_SYMBOLIC_NAME __attribute__((cleanup(free_symbolic_name))) SymbolicName
static void free_symbolic_name(SymbolicName *symbol) {
    free(symbol->name);
    free(symbol->descriptor);
}

/* It has no owner after throwing. */
static SymbolicName read_symbolic_name(Ref member_name) {
    Ref owner = FIELD(Ref, member_name, MEMBER_NAME, "clazz");
    Ref name = FIELD(Ref, member_name, MEMBER_NAME, "name");
    Ref type = FIELD(Ref, member_name, MEMBER_NAME, "type");
    if (owner && name && type)
        return (SymbolicName){class_of_mirror(owner), string_text(name), descriptor_of_type(type),
                              member_name_kind(member_name)};
    throw_new("java/lang/IllegalArgumentException", "nothing to resolve");
    return (SymbolicName){0};
}

Field *member_name_field(Ref member_name) {
    SCOPED_SYMBOLIC_NAME symbol = read_symbolic_name(member_name);
    return symbol.owner ? resolve_field(NULL, symbol.owner, symbol.name, symbol.descriptor) : NULL;
}

/* --- Resolving --- */

static bool check_static_matches(const SymbolicName *symbol, const Method *method) {
    bool wants_static = is_static_kind(symbol->kind);
    if (wants_static == HAS_ACCESS(method, ACC_STATIC)) return true;
    SCOPED_TEXT name = describe_method(method->holder->name, symbol->name, symbol->descriptor);
    throw_new("java/lang/IncompatibleClassChangeError", "%s method '%s'",
              wants_static                         ? "Expected static"
              : symbol->kind == REF_INVOKE_VIRTUAL ? "Expecting non-static"
                                                   : "Expected instance not static",
              name);
    return false;
}

/* The public polymorphic methods need an appendix, which a MemberName has no room for. */
static bool check_nameable(const Method *method) {
    bool needs_appendix = is_polymorphic(method) && HAS_ACCESS(method, ACC_PUBLIC);
    if (!needs_appendix && strcmp(NAME_OF(method), "<clinit>")) return true;
    throw_new("java/lang/NoSuchMethodError", "method resolution failed");
    return false;
}

static bool resolve_method_name(Ref member_name, const SymbolicName *symbol, Class *caller,
                                bool imposes_constraints) {
    Class *owner = symbol->owner;
    bool is_interface_reference = symbol->kind == REF_INVOKE_INTERFACE ||
                                  (symbol->kind != REF_INVOKE_VIRTUAL && owner->is_interface);
    Method *method =
        resolve_method(NULL, owner, symbol->name, symbol->descriptor, is_interface_reference);
    if (!method || !check_nameable(method)) return false;
    if (caller && !check_method_access(caller, owner, method)) return false;
    if (imposes_constraints && !check_method_constraints(caller, owner, method)) return false;
    if (!check_static_matches(symbol, method)) return false;

    if (symbol->kind != REF_INVOKE_SPECIAL)
        return bind_method_name(member_name, owner, method, call_kind(owner, method));
    method = special_target(caller, owner, method);
    return method && bind_method_name(member_name, owner, method, REF_INVOKE_SPECIAL);
}

/* The JDK itself checks access to a field, and whether it should be static. */
static bool resolve_field_name(Ref member_name, const SymbolicName *symbol, Class *caller,
                               bool imposes_constraints) {
    Field *field = resolve_field(NULL, symbol->owner, symbol->name, symbol->descriptor);
    if (!field || (imposes_constraints && !check_field_constraints(caller, field))) return false;
    init_field_member_name(member_name, field, symbol->kind >= REF_PUT_FIELD);
    return true;
}

bool resolve_member_name(Ref member_name, Class *caller, bool imposes_constraints,
                         bool is_speculative) {
    if (FIELD(Ref, member_name, MEMBER_NAME, "method")) return true;
    SCOPED_SYMBOLIC_NAME symbol = read_symbolic_name(member_name);
    if (!symbol.owner || (symbol.owner->table && !link_class(symbol.owner))) return false;
    if (is_field_kind(symbol.kind))
        return resolve_field_name(member_name, &symbol, caller, imposes_constraints);
    /* The JDK often probes for an adapter that was generated in advance: a miss must be cheap. */
    if (is_speculative && !lookup_referenced_method(symbol.owner, symbol.name, symbol.descriptor))
        return false;
    return resolve_method_name(member_name, &symbol, caller, imposes_constraints);
}
