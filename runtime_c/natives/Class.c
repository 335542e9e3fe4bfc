/* java.lang.Class: what a mirror tells of its class. Arrays and primitives have no class file, so
 * whatever comes from one is empty or null for them. Class.forName is in ClassLoader.c, and the
 * assertion status in assertions.c. */
#include "conversions.h"
#include "linking/invoke.h"

#define NATIVE_CLASS "java/lang/Class"
#define THIS_CLASS class_of_mirror(arguments[0].ref)

enum { LATEST_MAJOR_VERSION = 69 };

NATIVE_IGNORED(registerNatives);

NATIVE(getPrimitiveClass) {
    SCOPED_TEXT wanted = string_text(arguments[0].ref);
    for (size_t i = 0; i < COUNT_OF(journal->primitives); i++) {
        SCOPED_TEXT name = external_name(journal->primitives[i]);
        if (!strcmp(name, wanted)) return mirror_value(journal->primitives[i]);
    }
    throw_new("java/lang/ClassNotFoundException", "%s", wanted);
    return NO_VALUE;
}

NATIVE(initClassName) {
    SCOPED_TEXT text = external_name(THIS_CLASS);
    Ref name = intern_text(text);
    if (name) SET_REF_FIELD(arguments[0].ref, NATIVE_CLASS, "name", name);
    return ref_value(name);
}

NATIVE(isHidden) { return int_value(THIS_CLASS->table && THIS_CLASS->is_hidden); }
NATIVE(isRecord0) { return int_value(THIS_CLASS->table && THIS_CLASS->table->is_record); }
NATIVE(getClassAccessFlagsRaw0) { return int_value(class_access(THIS_CLASS)); }

NATIVE(getClassFileVersion0) {
    const ClassTable *table = THIS_CLASS->table;
    if (!table) return int_value(LATEST_MAJOR_VERSION);
    return int_value((uint32_t)table->minor_version << 16 | table->major_version);
}

/* --- Supertypes --- */

static bool is_assignable(Class *type, Class *target) {
    if (type->kind == CLASS_PRIMITIVE || target->kind == CLASS_PRIMITIVE) return type == target;
    return is_subtype(type, target);
}

NATIVE(isInstance) {
    return int_value(arguments[1].ref && is_assignable(class_of(arguments[1].ref), THIS_CLASS));
}

NATIVE(isAssignableFrom) {
    if (!require_non_null(arguments[1].ref)) return NO_VALUE;
    return int_value(is_assignable(class_of_mirror(arguments[1].ref), THIS_CLASS));
}

NATIVE(getSuperclass) { return mirror_value(THIS_CLASS->is_interface ? NULL : THIS_CLASS->super); }

static Ref new_class_array(uint32_t length) {
    return new_array_of(BOOT_CLASS(NATIVE_CLASS), length);
}

NATIVE(getInterfaces0) {
    const Class *type = THIS_CLASS;
    uint32_t count = interface_count(type);
    Ref result = new_class_array(count);
    for (uint32_t i = 0; result && i < count; i++)
        set_element(result, i, type->interfaces[i]->mirror);
    return ref_value(result);
}

/* --- Attributes --- */

#define CLASS_DETAIL(name, convert, detail)                                                        \
    NATIVE(name) {                                                                                 \
        Class *type = THIS_CLASS;                                                                  \
        return ref_value(type->table ? convert(type, class_details(type)->details.detail) : 0);    \
    }

CLASS_DETAIL(getGenericSignature0, detail_string, signature)
CLASS_DETAIL(getRawAnnotations, detail_bytes, annotations)
CLASS_DETAIL(getRawTypeAnnotations, detail_bytes, type_annotations)

NATIVE(getConstantPool) {
    if (!THIS_CLASS->table) return NO_VALUE;
    Ref pool = new_blank_object(BOOT_CLASS("jdk/internal/reflect/ConstantPool"));
    if (pool)
        SET_REF_FIELD(pool, "jdk/internal/reflect/ConstantPool", "constantPoolOop",
                      arguments[0].ref);
    return ref_value(pool);
}

/* --- Members, in the order of their declarations --- */

static bool is_visible(uint16_t access, Value public_only) {
    return !public_only.i || access & ACC_PUBLIC;
}

NATIVE(getDeclaredFields0) {
    Class *type = THIS_CLASS;
    if (type->table && !link_class(type)) return NO_VALUE;
    uint32_t total = field_count(type), count = 0;
    for (uint32_t i = 0; i < total; i++)
        count += is_visible(type->fields[i].info->access, arguments[1]);
    Ref result = new_array_of(BOOT_CLASS("java/lang/reflect/Field"), count);
    for (uint32_t i = 0, next = 0; result && next < count; i++)
        if (is_visible(type->fields[i].info->access, arguments[1]))
            result = with_element(result, next++, reflect_field(&type->fields[i]));
    return ref_value(result);
}

static bool is_listed(const Method *method, bool constructors, Value public_only) {
    const char *name = NAME_OF(method);
    /* Libraries expect a lambda's class to declare what its interface does, and no more. */
    if (method->holder->is_hidden && !strcmp(name, SITE_LINK_METHOD)) return false;
    return is_visible(method->info->access, public_only) &&
           (constructors ? !strcmp(name, "<init>") : name[0] != '<');
}

static Value declared_executables(Class *type, bool constructors, Value public_only) {
    if (type->table && !link_class(type)) return NO_VALUE;
    uint32_t total = method_count(type), count = 0;
    for (uint32_t i = 0; i < total; i++)
        count += is_listed(&type->methods[i], constructors, public_only);
    Class *element = constructors ? BOOT_CLASS("java/lang/reflect/Constructor")
                                  : BOOT_CLASS("java/lang/reflect/Method");
    Ref result = new_array_of(element, count);
    for (uint32_t i = 0, next = 0; result && next < count; i++)
        if (is_listed(&type->methods[i], constructors, public_only))
            result = with_element(result, next++, reflect_method(&type->methods[i]));
    return ref_value(result);
}

NATIVE(getDeclaredMethods0) { return declared_executables(THIS_CLASS, false, arguments[1]); }
NATIVE(getDeclaredConstructors0) { return declared_executables(THIS_CLASS, true, arguments[1]); }

NATIVE(getRecordComponents0) {
    Class *type = THIS_CLASS;
    if (!type->table || !type->table->is_record) return NO_VALUE;
    const DetailsTable *details = class_details(type);
    const Details *components = ITEMS(Details, details, details->record_components);
    uint32_t count = details->record_components.count;
    Ref result = new_array_of(BOOT_CLASS("java/lang/reflect/RecordComponent"), count);
    for (uint32_t i = 0; result && i < count; i++)
        result = with_element(result, i, reflect_record_component(type, &components[i]));
    return ref_value(result);
}

/* --- Inner classes (JVMS 4.7.6 and 4.7.7) --- */

#define FOR_EACH_INNER_CLASS(entry, type)                                                          \
    for (const InnerClassInfo *entry = ITEMS(InnerClassInfo, class_details(type),                  \
                                             class_details(type)->inner_classes),                  \
                              *end_ = entry + class_details(type)->inner_classes.count;            \
         entry < end_; entry++)

/* Compares names, so that the other classes that the attribute mentions are not loaded. */
static bool entry_names(const Class *user, uint16_t index, const Class *type) {
    if (user == type && index == type->table->this_index) return true;
    return index && !strcmp(pool_name(user, index), type->name);
}

static const InnerClassInfo *own_inner_class_entry(Class *type) {
    if (!type->table) return NULL;
    FOR_EACH_INNER_CLASS(entry, type) {
        if (entry_names(type, entry->inner, type)) return entry;
    }
    return NULL;
}

/* Any class can claim an outer class, so the claim counts only if that class agrees. */
static bool check_member_class(Class *outer, Class *inner) {
    if (outer->table) {
        FOR_EACH_INNER_CLASS(entry, outer) {
            if (!entry_names(outer, entry->outer, outer) ||
                !entry_names(outer, entry->inner, inner))
                continue;
            Class *member = resolve_class_entry(outer, entry->inner);
            if (!member || member == inner) return member;
        }
    }
    SCOPED_TEXT outer_name = external_name(outer);
    SCOPED_TEXT inner_name = external_name(inner);
    throw_new("java/lang/IncompatibleClassChangeError",
              "%s and %s disagree on InnerClasses attribute", outer_name, inner_name);
    return false;
}

NATIVE(getDeclaringClass0) {
    Class *type = THIS_CLASS;
    const InnerClassInfo *entry = own_inner_class_entry(type);
    Class *outer = entry && entry->outer ? resolve_class_entry(type, entry->outer) : NULL;
    return outer && check_member_class(outer, type) ? mirror_value(outer) : NO_VALUE;
}

NATIVE(getSimpleBinaryName0) {
    Class *type = THIS_CLASS;
    const InnerClassInfo *entry = own_inner_class_entry(type);
    return ref_value(entry && entry->name ? intern_text(pool_text(type, entry->name)) : 0);
}

/* The start of a Class[] that was allocated for the most it could come to hold. */
static Value first_classes(Ref classes, int32_t count) {
    if (count == array_length(classes)) return ref_value(classes);
    Ref result = new_class_array(count);
    for (int32_t i = 0; result && i < count; i++) set_element(result, i, ELEMENTS(Ref, classes)[i]);
    return ref_value(result);
}

NATIVE(getDeclaredClasses0) {
    Class *type = THIS_CLASS;
    Ref classes = new_class_array(type->table ? class_details(type)->inner_classes.count : 0);
    if (!classes || !type->table) return ref_value(classes);
    int32_t count = 0;
    FOR_EACH_INNER_CLASS(entry, type) {
        if (!entry_names(type, entry->outer, type)) continue;
        Class *member = resolve_class_entry(type, entry->inner);
        if (!member) return NO_VALUE;
        set_element(classes, count++, member->mirror);
    }
    return first_classes(classes, count);
}

/* The class, then the method's name and descriptor, which are null outside a method. */
NATIVE(getEnclosingMethod0) {
    Class *type = THIS_CLASS;
    if (!type->table || !class_details(type)->enclosing_class) return NO_VALUE;
    Class *outer = resolve_class_entry(type, class_details(type)->enclosing_class);
    Ref result = outer ? new_array_of(BOOT_CLASS("java/lang/Object"), 3) : 0;
    if (!result) return NO_VALUE;
    set_element(result, 0, outer->mirror);
    uint16_t method = class_details(type)->enclosing_method;
    if (!method) return ref_value(result);
    result = with_element(result, 1, intern_text(pool_text(type, pool_first(type, method))));
    return ref_value(result ? with_element(result, 2, new_string(pool_name(type, method))) : 0);
}

/* --- Nests and sealed classes (JVMS 4.7.29 and 4.7.31) --- */

/* The classes in a list of the pool indexes of `user`, less those that do not resolve. A nest
 * starts with its host, and leaves out the classes that do not accept it. */
static Value listed_classes(Class *user, List indexes, bool is_nest) {
    Ref classes = new_class_array(indexes.count + is_nest);
    if (!classes) return NO_VALUE;
    int32_t count = 0;
    if (is_nest) set_element(classes, count++, user->mirror);
    for (uint32_t i = 0; i < indexes.count; i++) {
        Class *type = resolve_class_entry(user, ITEMS(uint16_t, user->table, indexes)[i]);
        if (!type) {
            if (exception_is("java/lang/VirtualMachineError")) return NO_VALUE;
            take_exception();
        } else if (type->table && (!is_nest || nest_host_of(type) == user)) {
            set_element(classes, count++, type->mirror);
        }
    }
    return first_classes(classes, count);
}

NATIVE(getNestHost0) { return mirror_value(nest_host_of(THIS_CLASS)); }

NATIVE(getNestMembers0) {
    Class *host = nest_host_of(THIS_CLASS);
    /* A hidden class's own attribute does not count. */
    return listed_classes(host, host->is_hidden ? (List){0} : host->table->nest_members, true);
}

NATIVE(getPermittedSubclasses0) {
    Class *type = THIS_CLASS;
    if (!type->table || !type->table->permitted.offset) return NO_VALUE;
    return listed_classes(type, type->table->permitted, false);
}
