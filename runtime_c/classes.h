/* Loading, linking and initialising (JVMS 5). Names are internal ("java/lang/String", "[I").
 * Unless noted, a function that returns a null pointer or false has thrown. */
#pragma once
#include "objects.h"

enum {
    ACC_PUBLIC = 0x1,
    ACC_PRIVATE = 0x2,
    ACC_PROTECTED = 0x4,
    ACC_STATIC = 0x8,
    ACC_FINAL = 0x10,
    ACC_SYNCHRONIZED = 0x20,
    ACC_VOLATILE = 0x40,
    ACC_VARARGS = 0x80,
    ACC_NATIVE = 0x100,
    ACC_INTERFACE = 0x200,
    ACC_ABSTRACT = 0x400,
    ACC_ENUM = 0x4000,
};

enum { MAX_DIMENSIONS = 255 }; /* JVMS 4.3.2 */

typedef enum {
    TAG_UTF8 = 1,
    TAG_INTEGER = 3,
    TAG_FLOAT,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_CLASS,
    TAG_STRING,
    TAG_FIELD,
    TAG_METHOD,
    TAG_INTERFACE_METHOD,
    TAG_NAME_AND_TYPE,
    TAG_METHOD_HANDLE = 15,
    TAG_METHOD_TYPE,
    TAG_DYNAMIC,
    TAG_INVOKE_DYNAMIC,
} Tag;

typedef enum {
    REF_GET_FIELD = 1,
    REF_GET_STATIC,
    REF_PUT_FIELD,
    REF_PUT_STATIC,
    REF_INVOKE_VIRTUAL,
    REF_INVOKE_STATIC,
    REF_INVOKE_SPECIAL,
    REF_NEW_INVOKE_SPECIAL,
    REF_INVOKE_INTERFACE,
} ReferenceKind;

/* The maps and vectors of modules, packages and loaders are under the metadata lock. */
typedef struct Module {
    const char *name, *version, *location; /* all null for an unnamed module */
    Loader *loader;
    Ref *object; /* a weak handle; null until its java.lang.Module exists */
    Vector reads;
    bool is_open, reads_unnamed;
} Module;

struct Package {
    const char *name;
    Module *module;
    Vector exported_to;
    bool is_exported, is_exported_to_unnamed;
    bool has_classes;
    const char *boot_entry; /* the -Xbootclasspath/a entry of its first class; set once, by CAS */
};

struct Loader {
    Map classes; /* those it defined or initiated, by name */
    Map packages;
    Module unnamed_module;
    Ref *object; /* a weak handle; null for the boot loader */
    bool is_builtin, is_trusted;
};

extern Loader boot_loader;
extern Module java_base;

/* --- Reading records --- */

static inline Tag pool_tag(const Class *type, uint32_t index) {
    return ITEMS(uint8_t, type->table, type->table->tags)[index];
}
static inline uint32_t pool_word(const Class *type, uint32_t index) {
    return ITEMS(uint32_t, type->table, type->table->pool)[index];
}
static inline uint16_t pool_first(const Class *type, uint32_t index) {
    return pool_word(type, index) >> 16;
}
static inline uint16_t pool_last(const Class *type, uint32_t index) {
    return pool_word(type, index);
}
static inline const char *pool_text(const Class *type, uint32_t index) {
    return TEXT(type->table, pool_word(type, index));
}
/* The text of a Class, String or MethodType entry. */
static inline const char *pool_name(const Class *type, uint32_t index) {
    return pool_text(type, pool_last(type, index));
}
/* These two read the NameAndType of a member or dynamic entry. */
static inline const char *pool_member_name(const Class *type, uint32_t index) {
    return pool_text(type, pool_first(type, pool_last(type, index)));
}
static inline const char *pool_member_descriptor(const Class *type, uint32_t index) {
    return pool_name(type, pool_last(type, index));
}
static inline Value pool_number(const Class *type, uint32_t index) {
    uint64_t word = pool_word(type, index);
    Tag tag = pool_tag(type, index);
    bool is_wide = tag == TAG_LONG || tag == TAG_DOUBLE;
    return (Value){.bits = is_wide ? word << 32 | pool_word(type, index + 1) : word};
}

/* For a Field or a Method. */
#define NAME_OF(member) TEXT((member)->holder->table, (member)->info->name)
#define DESCRIPTOR_OF(member) TEXT((member)->holder->table, (member)->info->descriptor)
#define HAS_ACCESS(member, flags) (((member)->info->access & (flags)) != 0)

static inline uint32_t field_count(const Class *type) {
    return type->table ? type->table->fields.count : 0;
}
static inline uint32_t method_count(const Class *type) {
    return type->table ? type->table->methods.count : 0;
}
/* In the instance, or of a static field in its class's mirror. */
static inline uint64_t offset_in_object(const Field *field) {
    bool is_static = HAS_ACCESS(field, ACC_STATIC);
    return field->offset - (is_static ? (uintptr_t)address_of(field->holder->mirror) : 0);
}

uint32_t interface_count(const Class *type);
uint16_t class_access(const Class *type); /* of arrays and primitives too */

/* Past the field descriptor that starts there. */
const char *skip_descriptor(const char *descriptor);
static inline const char *result_descriptor(const char *descriptor) {
    for (descriptor++; *descriptor != ')';) descriptor = skip_descriptor(descriptor);
    return descriptor + 1;
}

/* A class's or package's name with slashes for its dots; malloc'd, or a null pointer for null. */
static inline char *internal_name_of(Ref string) {
    return replace_char(string_text(string), '.', '/');
}

/* For messages; all malloc'd. */
char *external_name(const Class *type);         /* as Class.getName */
char *source_type_name(const char *descriptor); /* int[], java.lang.String */
char *describe_method(const char *class_name, const char *name, const char *descriptor);
char *describe_module_of(const Class *type); /* module java.base of loader 'bootstrap' */
char *describe_loader(const Loader *loader); /* 'app' */
char *describe_class_pair(const Class *a, const Class *b); /* A and B are in module ... */

const DetailsTable *class_details(Class *type); /* not for arrays and primitives; never fails */
int32_t line_number(const Method *method, uint32_t bci); /* -1 if unknown, -2 if native */

/* --- Subtyping and selection; none of these throws --- */

bool is_subtype_slowly(Class *type, Class *target);
static inline bool is_subtype(Class *type, Class *target) {
    if (target->depth < DISPLAY_SIZE) return type->display[target->depth] == ADDRESS(target);
    return type == target || is_subtype_slowly(type, target);
}

/* JVMS 5.4.6. Null if the class does not implement the method's interface. */
Method *virtual_target(Class *receiver, Method *resolved);

/* --- Loading --- */

Loader *loader_of(Ref loader_object);
static inline Ref loader_object(const Loader *loader) {
    return loader->object ? *loader->object : 0;
}

Ref system_loader(void); /* once the JDK has booted */
/* After a full collection, under the metadata lock. The packages of their classes go with them. */
void release_dead_loaders(void);
Class *primitive_class(char letter); /* null if there is none */
Class *array_class(Class *element);
Class *find_loaded_class(Loader *loader, const char *name); /* null without throwing */
Class *find_boot_class(const char *name); /* null without throwing if there is no such class */

/* `load_class` throws NoClassDefFoundError where `request_class` throws ClassNotFoundException. */
Class *request_class(Loader *loader, const char *name);
Class *load_class(Loader *loader, const char *name);
/* The class of the field descriptor, or "V", that starts there. */
Class *load_descriptor(Loader *loader, const char *descriptor);
Ref load_parameter_types(Loader *loader, const char *method_descriptor); /* a Class[] */

typedef struct {
    Loader *loader;
    const char *name; /* expected, or null */
    const uint8_t *bytes;
    size_t length;
    const char *source; /* for -verbose:class, or null */
    Ref protection_domain, class_data;

    Class *nest_host; /* of a hidden nestmate: a class of the nest */
    bool is_hidden, is_strong, has_vm_annotations, is_generated;
    bool is_found;           /* by the boot loader, which may race with itself */
    uint64_t image_location; /* in place of the bytes, for a class of the module image */
} Definition;

Class *define_class(const Definition *definition);
void load_first_classes(void);

bool link_class(Class *type);
bool initialize_slowly(Class *type);
static inline bool initialize_class(Class *type) {
    return LIKELY(LOAD_ACQUIRE(type->state) == STATE_INITIALIZED) || initialize_slowly(type);
}

/* Classes and members of java.base that the VM itself uses. A missing one is fatal. */
Class *require_class(const char *name);
Method *require_method(const char *class_name, const char *name, const char *descriptor);
Field *require_field(const char *class_name, const char *name);
#define BOOT_CLASS(name) ONCE(Class *, require_class(name))
#define BOOT_METHOD(type, name, descriptor) ONCE(Method *, require_method(type, name, descriptor))
#define OFFSET_OF(type, name) ONCE(uint64_t, require_field(type, name)->offset)
#define FIELD(Type, object, type, name) AT(Type, object, OFFSET_OF(type, name))
#define SET_REF_FIELD(object, type, name, value) set_ref(object, OFFSET_OF(type, name), value)
#define STATIC_FIELD(Type, type, name) (*(Type *)OFFSET_OF(type, name))

/* --- Modules --- */

Package *package_for(Loader *loader, const char *name, size_t length); /* made if new */
Module *module_of(Ref module_object);
Ref module_object(const Module *module);
void define_module(Ref object, bool is_open, const char *version, const char *location,
                   Ref package_names);
void set_boot_unnamed_module(Ref object);

/* --- Resolution (JVMS 5.4.3) and access control (5.4.4) --- */

/* These return null without throwing. A null descriptor matches any. */
Field *declared_field(const Class *type, const char *name, const char *descriptor);
Method *declared_method(const Class *type, const char *name, const char *descriptor);
Field *lookup_field(const Class *type, const char *name, const char *descriptor);
Method *lookup_method(const Class *type, const char *name, const char *descriptor);

/* With a caller, these check its access and the loader constraints. A signature polymorphic name
 * resolves to its declaration. */
Field *resolve_field(Class *caller, Class *owner, const char *name, const char *descriptor);
Method *resolve_method(Class *caller, Class *owner, const char *name, const char *descriptor,
                       bool is_interface_reference);
/* The method that invokespecial runs for a resolved one. */
Method *special_target(Class *caller, Class *owner, Method *resolved);

/* By pool index. A failure is remembered and thrown again. */
Class *resolve_class_entry(Class *user, uint32_t index);
Field *resolve_field_entry(Class *user, uint32_t index);
Method *resolve_method_entry(Class *user, uint32_t index);
/* `what` is a pool index or a site's address. The first is true if it threw a remembered failure;
 * the second remembers the pending exception, if that is a LinkageError, and leaves it pending. */
bool rethrow_failure(Class *user, uintptr_t what);
void remember_failure(Class *user, uintptr_t what);

/* While this is set nothing is loaded, run, allocated in the heap or thrown: it just fails. */
extern __thread bool is_resolving_quietly;
/* What a class, field or method entry resolves to, if it can be resolved quietly; else 0. */
uint32_t resolve_entry_quietly(Class *user, uint32_t index);

bool check_class_access(Class *user, Class *target);
bool check_supertype_access(const Class *type, const Class *parent);
Class *nest_host_of(Class *type); /* never fails */

/* JVMS 5.3.4. `satisfies_constraints` is called under the metadata lock and does not throw. */
bool constrain_descriptor(const char *descriptor, const Class *a, const Class *b);
bool satisfies_constraints(Loader *loader, Class *type);

/* What a site links to, if that is known without loading, initialising or throwing; else 0. */
uint32_t link_site_quietly(uint32_t *word, Method *method, uint32_t site);

/* --- java.lang.invoke --- */

/* The object for a loadable constant (JVMS 5.1); numbers are boxed. Check `has_exception`. */
Ref resolve_constant(Class *user, uint32_t index);
Ref method_type_of(Class *user, const char *descriptor);

/* Link a USE_INDY or USE_HANDLE site: the method to call, and its extra last argument. */
Method *link_call_site(Class *user, uint32_t index, Ref *appendix);
Method *link_polymorphic(Class *user, uint32_t index, Ref *appendix);

/* The method of a resolved MemberName. */
static inline Method *member_name_method(Ref member_name) {
    Ref resolved = FIELD(Ref, member_name, "java/lang/invoke/MemberName", "method");
    return AT(Method *, resolved, HIDDEN_SLOT_OFFSET);
}
