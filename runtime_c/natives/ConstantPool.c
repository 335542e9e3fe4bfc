/* jdk.internal.reflect.ConstantPool, through which the JDK parses annotations. Each native takes
 * the receiver, the class's mirror and an index. */
#include "conversions.h"

#define NATIVE_CLASS "jdk/internal/reflect/ConstantPool"

enum {
    METHOD_TAGS = TAG_BIT(TAG_METHOD) | TAG_BIT(TAG_INTERFACE_METHOD),
    MEMBER_TAGS = METHOD_TAGS | TAG_BIT(TAG_FIELD),
    NAMED_TAGS = MEMBER_TAGS | TAG_BIT(TAG_DYNAMIC) | TAG_BIT(TAG_INVOKE_DYNAMIC),
};

/* Reads an entry with one of those tags, by an expression of `type` and `index`. */
#define POOL_READER(name, tags, ...)                                                               \
    NATIVE(name) {                                                                                 \
        Class *type = class_of_mirror(arguments[1].ref);                                           \
        int32_t index = arguments[2].i;                                                            \
        return check_pool_index(type, index, tags) ? (__VA_ARGS__) : NO_VALUE;                     \
    }

static Class *class_if_loaded(Class *type, uint32_t index) {
    Class *resolved = RECORD(Class, LOAD_ACQUIRE(type->resolved[index]));
    return resolved ? resolved : find_loaded_class(type->loader, pool_name(type, index));
}

static Value member_at(Class *type, uint32_t index, Class *(*class_at)(Class *, uint32_t)) {
    Class *owner = class_at(type, pool_first(type, index));
    if (!owner) return NO_VALUE;
    const char *name = pool_member_name(type, index);
    const char *descriptor = pool_member_descriptor(type, index);
    bool is_field = pool_tag(type, index) == TAG_FIELD;
    if (is_field) {
        Field *field = lookup_field(owner, name, descriptor);
        if (field) return ref_value(reflect_field(field));
    } else {
        Method *method = lookup_method(owner, name, descriptor);
        if (method) return ref_value(reflect_method(method));
    }
    throw_new("java/lang/RuntimeException", "Unable to look up %s in target class",
              is_field ? "field" : "method");
    return NO_VALUE;
}

#define STRINGS(...) ref_value(new_string_list((const char *[]){__VA_ARGS__, NULL}))

NATIVE(getSize0) { return int_value(class_of_mirror(arguments[1].ref)->table->tags.count); }

// clang-format off
POOL_READER(getTagAt0, UINT32_MAX, int_value(pool_tag(type, index)))
POOL_READER(getIntAt0, TAG_BIT(TAG_INTEGER), pool_number(type, index))
POOL_READER(getLongAt0, TAG_BIT(TAG_LONG), pool_number(type, index))
POOL_READER(getFloatAt0, TAG_BIT(TAG_FLOAT), pool_number(type, index))
POOL_READER(getDoubleAt0, TAG_BIT(TAG_DOUBLE), pool_number(type, index))
POOL_READER(getUTF8At0, TAG_BIT(TAG_UTF8), ref_value(new_string(pool_text(type, index))))
POOL_READER(getStringAt0, TAG_BIT(TAG_STRING), ref_value(intern_text(pool_name(type, index))))
POOL_READER(getClassAt0, TAG_BIT(TAG_CLASS), mirror_value(resolve_class_entry(type, index)))
POOL_READER(getClassAtIfLoaded0, TAG_BIT(TAG_CLASS), mirror_value(class_if_loaded(type, index)))
POOL_READER(getFieldAt0, TAG_BIT(TAG_FIELD), member_at(type, index, resolve_class_entry))
POOL_READER(getFieldAtIfLoaded0, TAG_BIT(TAG_FIELD), member_at(type, index, class_if_loaded))
POOL_READER(getMethodAt0, METHOD_TAGS, member_at(type, index, resolve_class_entry))
POOL_READER(getMethodAtIfLoaded0, METHOD_TAGS, member_at(type, index, class_if_loaded))
POOL_READER(getClassRefIndexAt0, MEMBER_TAGS, int_value(pool_first(type, index)))
POOL_READER(getNameAndTypeRefIndexAt0, NAMED_TAGS, int_value(pool_last(type, index)))
POOL_READER(getNameAndTypeRefInfoAt0, TAG_BIT(TAG_NAME_AND_TYPE),
            STRINGS(pool_text(type, pool_first(type, index)), pool_name(type, index)))
POOL_READER(getMemberRefInfoAt0, MEMBER_TAGS,
            STRINGS(pool_name(type, pool_first(type, index)), pool_member_name(type, index),
                    pool_member_descriptor(type, index)))
// clang-format on
