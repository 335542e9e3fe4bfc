#include <time.h>

#include "natives.h"

#define NATIVE_CLASS "java/lang/System"
#define BAD_INDEX "java/lang/ArrayIndexOutOfBoundsException"
#define BAD_STORE "java/lang/ArrayStoreException"

NATIVE_IGNORED(registerNatives);

NATIVE(nanoTime) { return long_value(monotonic_nanos()); }

NATIVE(currentTimeMillis) { return long_value(epoch_millis()); }

NATIVE(identityHashCode) {
    return int_value(arguments[0].ref ? identity_hash(arguments[0].ref) : 0);
}

static const char *element_name(const Class *type) {
    return type->kind == CLASS_OBJECT_ARRAY ? "object array" : type->element->name;
}

static bool check_types(const Class *from, const Class *to) {
    if (!is_array(from) || !is_array(to)) {
        SCOPED_TEXT name = external_name(is_array(from) ? to : from);
        throw_new(BAD_STORE, "arraycopy: %s type %s is not an array",
                  is_array(from) ? "destination" : "source", name);
    } else if (from->letter != to->letter) {
        throw_new(BAD_STORE, "arraycopy: type mismatch: can not copy %s[] into %s[]",
                  element_name(from), element_name(to));
    }
    return !has_exception();
}

static void throw_bad_range(Ref source, int32_t from, Ref target, int32_t to, int32_t length) {
    const char *format = "arraycopy: %s index %ld out of bounds for %s[%d]";
    const char *name = element_name(class_of(source));
    if (from < 0)
        throw_new(BAD_INDEX, format, "source", (long)from, name, array_length(source));
    else if (to < 0)
        throw_new(BAD_INDEX, format, "destination", (long)to, name, array_length(target));
    else if (length < 0)
        throw_new(BAD_INDEX, "arraycopy: length %d is negative", length);
    else if (length > array_length(source) - from)
        throw_new(BAD_INDEX, format, "last source", (long)from + length, name,
                  array_length(source));
    else
        throw_new(BAD_INDEX, format, "last destination", (long)to + length, name,
                  array_length(target));
}

static void throw_bad_element(Class *from, Class *to) {
    SCOPED_TEXT source = external_name(from);
    SCOPED_TEXT target = external_name(to);
    throw_new(BAD_STORE,
              is_subtype(to, from) ? "arraycopy: element type mismatch: can not cast one of the "
                                     "elements of %s[] to the type of the destination array, %s"
                                   : "arraycopy: type mismatch: can not copy %s[] into %s[]",
              source, target);
}

static bool is_in_range(Ref source, int32_t from, Ref target, int32_t to, int32_t length) {
    return (from | to | length) >= 0 && length <= array_length(source) - from &&
           length <= array_length(target) - to;
}

uint32_t try_copy_array(Ref source, int32_t from, Ref target, int32_t to, int32_t length) {
    if (!source || !target) return false;
    Class *type = class_of(source);
    if (!is_array(class_of(target)) ||
        (type != class_of(target) && !is_subtype(type, class_of(target))) ||
        !is_in_range(source, from, target, to, length))
        return false;
    int shift = type->element_shift;
    char *place = ELEMENTS(char, target) + ((size_t)to << shift);
    memmove(place, ELEMENTS(char, source) + ((size_t)from << shift), (size_t)length << shift);
    if (type->kind == CLASS_OBJECT_ARRAY) mark_cards(place, (size_t)length << shift);
    return true;
}

static void copy_array(Ref source, int32_t from, Ref target, int32_t to, int32_t length) {
    if (try_copy_array(source, from, target, to, length) || !require_non_null(source) ||
        !require_non_null(target) || !check_types(class_of(source), class_of(target)))
        return;
    if (!is_in_range(source, from, target, to, length)) {
        throw_bad_range(source, from, target, to, length);
        return;
    }
    /* Each element is read once, since another thread may replace it. */
    for (int32_t i = 0; i < length; i++) {
        Ref element = LOAD_ACQUIRE(ELEMENTS(Ref, source)[from + i]);
        if (element && !is_subtype(class_of(element), class_of(target)->element)) {
            throw_bad_element(class_of(source)->element, class_of(target)->element);
            return;
        }
        set_element(target, to + i, element);
    }
}

NATIVE(arraycopy) {
    copy_array(arguments[0].ref, arguments[1].i, arguments[2].ref, arguments[3].i, arguments[4].i);
    return NO_VALUE;
}
