#include <time.h>

#include "natives.h"

#define NATIVE_CLASS "java/lang/System"
#define BAD_INDEX "java/lang/ArrayIndexOutOfBoundsException"
#define BAD_STORE "java/lang/ArrayStoreException"

NATIVE_IGNORED(registerNatives);

NATIVE(nanoTime) { return long_value(monotonic_nanos()); }

NATIVE(currentTimeMillis) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return long_value(now.tv_sec * 1000 + now.tv_nsec / 1000000);
}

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

void copy_array(Ref source, int32_t from, Ref target, int32_t to, int32_t length) {
    if (!require_non_null(source) || !require_non_null(target)) return;
    Class *source_type = class_of(source), *target_type = class_of(target);
    if ((source_type != target_type || !is_array(source_type)) &&
        !check_types(source_type, target_type))
        return;
    if ((from | to | length) < 0 || length > array_length(source) - from ||
        length > array_length(target) - to) {
        throw_bad_range(source, from, target, to, length);
        return;
    }
    int32_t count = length;
    if (source_type != target_type && !is_subtype(source_type->element, target_type->element)) {
        /* Each element is read once, since another thread may replace it. */
        for (count = 0; count < length; count++) {
            Ref element = LOAD_ACQUIRE(ELEMENTS(Ref, source)[from + count]);
            if (element && !is_subtype(class_of(element), target_type->element)) break;
            set_element(target, to + count, element);
        }
        if (count < length) throw_bad_element(source_type->element, target_type->element);
        return;
    }
    int shift = source_type->element_shift;
    char *place = ELEMENTS(char, target) + ((size_t)to << shift);
    memmove(place, ELEMENTS(char, source) + ((size_t)from << shift), (size_t)count << shift);
    if (source_type->kind == CLASS_OBJECT_ARRAY) mark_cards(place, (size_t)count << shift);
}

NATIVE(arraycopy) {
    copy_array(arguments[0].ref, arguments[1].i, arguments[2].ref, arguments[3].i, arguments[4].i);
    return NO_VALUE;
}
