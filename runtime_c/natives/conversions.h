/* Conversions of arguments and results that the natives of several classes share. */
#pragma once
#include "natives.h"
#include "reflection.h"

/* Null for a null pointer, so that a failure passes through. */
static inline Value mirror_value(const Class *type) { return ref_value(type ? type->mirror : 0); }

/* Stores an element that is 0 if making it threw. Returns the array, or then 0. */
static inline Ref with_element(Ref array, int32_t index, Ref element) {
    set_element(array, index, element);
    return element ? array : 0;
}

/* A String[] of a list that ends with a null pointer, or is one. 0 after a throw. */
static inline Ref new_string_list(const char *const *texts) {
    int32_t count = 0;
    while (texts && texts[count]) count++;
    Ref strings = new_array_of(BOOT_CLASS("java/lang/String"), count);
    for (int32_t i = 0; strings && i < count; i++)
        strings = with_element(strings, i, new_string(texts[i]));
    return strings;
}

/* For a native of a feature that this VM lacks. */
#define NATIVE_UNSUPPORTED(name, feature)                                                          \
    NATIVE(name) {                                                                                 \
        throw_new("java/lang/UnsupportedOperationException", "This VM does not support " feature); \
        return NO_VALUE;                                                                           \
    }
