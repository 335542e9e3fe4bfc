/* java.lang.reflect.Array. The accessors take an array, an index and, to set, a value. */
#include "conversions.h"

#define NATIVE_CLASS "java/lang/reflect/Array"

/* The element class; null after a throw. */
static Class *check_array(Ref array, bool must_be_primitive) {
    if (!require_non_null(array)) return NULL;
    const Class *type = class_of(array);
    if (!is_array(type))
        throw_illegal_argument("Argument is not an array");
    else if (must_be_primitive && type->kind != CLASS_PRIMITIVE_ARRAY)
        throw_illegal_argument("Argument is not an array of primitive type");
    else
        return type->element;
    return NULL;
}

/* Null after a throw. */
static void *element_place(const Value *arguments) {
    Ref array = arguments[0].ref;
    uint32_t index = arguments[1].i;
    if (index < (uint32_t)array_length(array))
        return ELEMENTS(char, array) + ((size_t)index << class_of(array)->element_shift);
    throw_with_cause("java/lang/ArrayIndexOutOfBoundsException", NULL, 0);
    return NULL;
}

NATIVE(getLength) {
    Ref array = arguments[0].ref;
    return check_array(array, false) ? int_value(array_length(array)) : NO_VALUE;
}

NATIVE(get) {
    const Class *element = check_array(arguments[0].ref, false);
    const void *place = element ? element_place(arguments) : NULL;
    if (!place) return NO_VALUE;
    if (element->kind != CLASS_PRIMITIVE) return ref_value(*(const Ref *)place);
    return ref_value(box(load_value(place, element->letter), element->letter));
}

static Value get_primitive(const Value *arguments, char letter) {
    const Class *element = check_array(arguments[0].ref, true);
    const void *place = element ? element_place(arguments) : NULL;
    if (!place) return NO_VALUE;
    Value value = load_value(place, element->letter);
    return widen_primitive(&value, element->letter, letter) ? value : NO_VALUE;
}

static Value set_primitive(const Value *arguments, Value value, char letter) {
    const Class *element = check_array(arguments[0].ref, true);
    void *place = element ? element_place(arguments) : NULL;
    if (place && widen_primitive(&value, letter, element->letter))
        store_value(place, element->letter, value);
    return NO_VALUE;
}

NATIVE(set) {
    Class *element = check_array(arguments[0].ref, false);
    Ref object = arguments[2].ref;
    if (!element) return NO_VALUE;
    if (element->kind != CLASS_PRIMITIVE) {
        Ref *place = element_place(arguments);
        if (!place) return NO_VALUE;
        if (object && !is_subtype(class_of(object), element))
            throw_illegal_argument("array element type mismatch");
        else
            store_ref(place, object);
    } else if (object) {
        Value value = NO_VALUE;
        char letter = unbox(object, &value);
        set_primitive(arguments, value, letter);
    } else {
        throw_illegal_argument(NULL);
    }
    return NO_VALUE;
}

#define PRIMITIVE_ACCESSORS(Name, letter)                                                          \
    NATIVE(get##Name) { return get_primitive(arguments, letter); }                                 \
    NATIVE(set##Name) { return set_primitive(arguments, arguments[2], letter); }

PRIMITIVE_ACCESSORS(Boolean, 'Z')
PRIMITIVE_ACCESSORS(Byte, 'B')
PRIMITIVE_ACCESSORS(Char, 'C')
PRIMITIVE_ACCESSORS(Short, 'S')
PRIMITIVE_ACCESSORS(Int, 'I')
PRIMITIVE_ACCESSORS(Long, 'J')
PRIMITIVE_ACCESSORS(Float, 'F')
PRIMITIVE_ACCESSORS(Double, 'D')

static bool check_lengths(const Class *element, const int32_t *lengths, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        if (lengths[i] >= 0) continue;
        throw_new("java/lang/NegativeArraySizeException", "%d", lengths[i]);
        return false;
    }
    bool is_void = element->kind == CLASS_PRIMITIVE && element->letter == 'V';
    size_t dimensions = count + (is_array(element) ? strspn(element->name, "[") : 0);
    if (count && !is_void && dimensions <= MAX_DIMENSIONS) return true;
    throw_illegal_argument(NULL);
    return false;
}

NATIVE(newArray) {
    if (!require_non_null(arguments[0].ref)) return NO_VALUE;
    Class *element = class_of_mirror(arguments[0].ref);
    int32_t length = arguments[1].i;
    return ref_value(check_lengths(element, &length, 1) ? new_array_of(element, length) : 0);
}

NATIVE(multiNewArray) {
    if (!require_non_null(arguments[0].ref) || !require_non_null(arguments[1].ref)) return NO_VALUE;
    Class *type = class_of_mirror(arguments[0].ref);
    const int32_t *lengths = ELEMENTS(int32_t, arguments[1].ref);
    int32_t count = array_length(arguments[1].ref);
    if (!check_lengths(type, lengths, count)) return NO_VALUE;
    for (int32_t i = 0; type && i < count; i++) type = array_class(type);
    return ref_value(type ? new_multi_array(ADDRESS(type), count, lengths) : 0);
}
