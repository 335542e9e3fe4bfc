/* Makes the objects of java.lang.reflect from records, and finds the records again. The objects are
 * filled in directly: their constructors only store their arguments. */
#include "reflection.h"

#define METHOD "java/lang/reflect/Method"
#define CONSTRUCTOR "java/lang/reflect/Constructor"
#define REFLECTED_FIELD "java/lang/reflect/Field"
#define COMPONENT "java/lang/reflect/RecordComponent"
#define RESOLVED_METHOD "java/lang/invoke/ResolvedMethodName"

/* The flags that JVMS 4.5 and 4.6 assign. */
enum { FIELD_MODIFIERS = 0x50df, METHOD_MODIFIERS = 0x1dff };

void throw_illegal_argument(const char *message) {
    throw_with_cause("java/lang/IllegalArgumentException", message, 0);
}

Ref new_blank_object(Class *type) { return initialize_class(type) ? allocate_instance(type) : 0; }

bool check_instantiable(const Class *type) {
    bool is_mirror = type->kind == CLASS_MIRROR;
    if (type->table && !is_mirror && !(type->table->access & (ACC_ABSTRACT | ACC_INTERFACE)))
        return true;
    SCOPED_TEXT name = type->kind == CLASS_PRIMITIVE ? NULL : external_name(type);
    throw_with_cause(is_mirror ? "java/lang/IllegalAccessException"
                               : "java/lang/InstantiationException",
                     name, 0);
    return false;
}

bool check_pool_index(const Class *type, int32_t index, uint32_t tags) {
    if ((uint32_t)index >= type->table->tags.count)
        throw_illegal_argument("Constant pool index out of bounds");
    else if (!(TAG_BIT(pool_tag(type, index)) & tags))
        throw_illegal_argument("Wrong type at constant pool index");
    else
        return true;
    return false;
}

static const char *wider_letters(char letter) {
    switch (letter) {
    case 'B': return "SIJFD";
    case 'C':
    case 'S': return "IJFD";
    case 'I': return "JFD";
    case 'J': return "FD";
    case 'F': return "D";
    default: return "";
    }
}

bool widen_primitive(Value *value, char from, char to) {
    if (from == to) return true;
    if (!strchr(wider_letters(from), to)) {
        throw_illegal_argument("argument type mismatch");
        return false;
    }
    int64_t whole = from == 'J' ? value->j : value->i;
    if (to == 'D')
        *value = (Value){.d = from == 'F' ? (double)value->f : (double)whole};
    else if (to == 'F')
        *value = (Value){.f = (float)whole};
    else
        *value = long_value(whole);
    return true;
}

/* --- Details --- */

const Details *method_details(const Method *method) {
    const DetailsTable *table = class_details(method->holder);
    return ITEMS(Details, table, table->methods) + (method - method->holder->methods);
}

const Details *field_details(const Field *field) {
    const DetailsTable *table = class_details(field->holder);
    return ITEMS(Details, table, table->fields) + (field - field->holder->fields);
}

Ref detail_bytes(Class *type, List bytes) {
    if (!bytes.offset || has_exception()) return 0;
    return new_byte_array(ITEMS(uint8_t, class_details(type), bytes), bytes.count);
}

Ref detail_string(Class *type, Text text) {
    return !text || has_exception() ? 0 : new_string(TEXT(class_details(type), text));
}

/* --- From records to objects --- */

static Ref exception_types(Class *holder, List indexes) {
    Ref types = new_array_of(BOOT_CLASS("java/lang/Class"), indexes.count);
    for (uint32_t i = 0; types && i < indexes.count; i++) {
        Class *type =
            resolve_class_entry(holder, ITEMS(uint16_t, class_details(holder), indexes)[i]);
        if (!type) return 0;
        set_element(types, i, type->mirror);
    }
    return types;
}

/* Method, Constructor and Field each declare these fields for themselves. */
#define FILL_MEMBER(object, TYPE, holder, index, access, details)                                  \
    do {                                                                                           \
        FIELD(int32_t, object, TYPE, "slot") = (index);                                            \
        FIELD(int32_t, object, TYPE, "modifiers") = (access);                                      \
        FILL_DECLARATION(object, TYPE, holder, details);                                           \
    } while (0)

/* And RecordComponent has these too. */
#define FILL_DECLARATION(object, TYPE, holder, details)                                            \
    do {                                                                                           \
        SET_REF_FIELD(object, TYPE, "clazz", (holder)->mirror);                                    \
        SET_REF_FIELD(object, TYPE, "signature", detail_string(holder, (details)->signature));     \
        SET_REF_FIELD(object, TYPE, "annotations", detail_bytes(holder, (details)->annotations));  \
    } while (0)

#define FILL_EXECUTABLE(object, TYPE, method, details, parameters, exceptions)                     \
    do {                                                                                           \
        FILL_MEMBER(object, TYPE, (method)->holder, (method) - (method)->holder->methods,          \
                    (method)->info->access & METHOD_MODIFIERS, details);                           \
        SET_REF_FIELD(object, TYPE, "parameterTypes", parameters);                                 \
        SET_REF_FIELD(object, TYPE, "exceptionTypes", exceptions);                                 \
        SET_REF_FIELD(object, TYPE, "parameterAnnotations",                                        \
                      detail_bytes((method)->holder, (details)->parameter_annotations));           \
    } while (0)

/* What the JDK calls by reflection, and programs seldom do: an enum's `values`, and the
 * constructors and factories of its internal classes. A first call by method handle would load 200
 * classes. */
static bool is_called_by_jdk(const Method *method) {
    const Class *holder = method->holder;
    const Package *package = holder->package;
    if (holder->table->access & ACC_ENUM)
        return !method->info->argument_count && !strcmp(NAME_OF(method), "values");
    return holder->loader->is_trusted && package->module->name && !package->is_exported &&
           !package->is_exported_to_unnamed && !(method->info->flags & MEMBER_CALLER_SENSITIVE) &&
           (HAS_ACCESS(method, ACC_STATIC) || NAME_OF(method)[0] == '<');
}

#define PRESET_ACCESSOR(object, TYPE, field, ACCESSOR, accessor_field)                             \
    do {                                                                                           \
        Ref accessor = new_blank_object(BOOT_CLASS(ACCESSOR));                                     \
        if (accessor) SET_REF_FIELD(accessor, ACCESSOR, accessor_field, object);                   \
        SET_REF_FIELD(object, TYPE, field, accessor);                                              \
    } while (0)

Ref reflect_method(Method *method) {
    Class *holder = method->holder;
    const Details *details = method_details(method);
    Ref parameters = load_parameter_types(holder->loader, DESCRIPTOR_OF(method));
    if (!parameters) return 0;
    Class *result = load_descriptor(holder->loader, result_descriptor(DESCRIPTOR_OF(method)));
    Ref exceptions = result ? exception_types(holder, details->exceptions) : 0;
    if (!exceptions) return 0;

    bool is_constructor = NAME_OF(method)[0] == '<';
    Ref object = new_blank_object(is_constructor ? BOOT_CLASS(CONSTRUCTOR) : BOOT_CLASS(METHOD));
    if (!object) return 0;
    if (is_constructor) {
        FILL_EXECUTABLE(object, CONSTRUCTOR, method, details, parameters, exceptions);
        if (!has_exception() && is_called_by_jdk(method))
            PRESET_ACCESSOR(object, CONSTRUCTOR, "constructorAccessor", NATIVE_CONSTRUCTOR_ACCESSOR,
                            "ctor");
    } else {
        SET_REF_FIELD(object, METHOD, "name", intern_text(NAME_OF(method)));
        SET_REF_FIELD(object, METHOD, "returnType", result->mirror);
        SET_REF_FIELD(object, METHOD, "annotationDefault",
                      detail_bytes(holder, details->annotation_default));
        FILL_EXECUTABLE(object, METHOD, method, details, parameters, exceptions);
        if (!has_exception() && is_called_by_jdk(method))
            PRESET_ACCESSOR(object, METHOD, "methodAccessor", NATIVE_METHOD_ACCESSOR, "method");
    }
    return has_exception() ? 0 : object;
}

Ref reflect_field(Field *field) {
    Class *holder = field->holder;
    const Details *details = field_details(field);
    Class *type = load_descriptor(holder->loader, DESCRIPTOR_OF(field));
    Ref object = type ? new_blank_object(BOOT_CLASS(REFLECTED_FIELD)) : 0;
    if (!object) return 0;
    SET_REF_FIELD(object, REFLECTED_FIELD, "name", intern_text(NAME_OF(field)));
    SET_REF_FIELD(object, REFLECTED_FIELD, "type", type->mirror);
    FIELD(bool, object, REFLECTED_FIELD, "trustedFinal") = is_trusted_final(field);
    FILL_MEMBER(object, REFLECTED_FIELD, holder, field - holder->fields,
                field->info->access & FIELD_MODIFIERS, details);
    return has_exception() ? 0 : object;
}

Ref reflect_record_component(Class *holder, const Details *component) {
    const char *name = TEXT(class_details(holder), component->name);
    const char *descriptor = TEXT(class_details(holder), component->descriptor);
    Class *type = load_descriptor(holder->loader, descriptor);
    Ref object = type ? new_blank_object(BOOT_CLASS(COMPONENT)) : 0;
    if (!object) return 0;

    SCOPED_TEXT accessor_descriptor = format_text("()%s", descriptor);
    Method *accessor = declared_method(holder, name, accessor_descriptor);
    if (accessor) SET_REF_FIELD(object, COMPONENT, "accessor", reflect_method(accessor));
    if (has_exception()) return 0;
    SET_REF_FIELD(object, COMPONENT, "name", intern_text(name));
    SET_REF_FIELD(object, COMPONENT, "type", type->mirror);
    SET_REF_FIELD(object, COMPONENT, "typeAnnotations",
                  detail_bytes(holder, component->type_annotations));
    FILL_DECLARATION(object, COMPONENT, holder, component);
    return has_exception() ? 0 : object;
}

Ref new_resolved_method(Method *method) {
    Ref object = new_blank_object(BOOT_CLASS(RESOLVED_METHOD));
    if (!object) return 0;
    AT(Method *, object, HIDDEN_SLOT_OFFSET) = method;
    SET_REF_FIELD(object, RESOLVED_METHOD, "vmholder", method->holder->mirror);
    return object;
}

/* --- From objects to records --- */

#define RECORD_IN_SLOT(object, TYPE, records)                                                      \
    (class_of_mirror(FIELD(Ref, object, TYPE, "clazz"))->records +                                 \
     FIELD(int32_t, object, TYPE, "slot"))

Method *method_of_reflected(Ref executable) {
    if (class_of(executable) == BOOT_CLASS(METHOD))
        return RECORD_IN_SLOT(executable, METHOD, methods);
    return RECORD_IN_SLOT(executable, CONSTRUCTOR, methods);
}

Field *field_of_reflected(Ref field) { return RECORD_IN_SLOT(field, REFLECTED_FIELD, fields); }
