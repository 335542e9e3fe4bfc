/* The objects of java.lang.reflect. A member's `slot` is its index in its class's fields or
 * methods. Functions that return 0 or false have thrown, unless noted. */
#pragma once
#include "classes.h"

#define NATIVE_METHOD_ACCESSOR "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor"
#define NATIVE_CONSTRUCTOR_ACCESSOR                                                                \
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor"

Ref reflect_method(Method *method); /* a Method or a Constructor */
Ref reflect_field(Field *field);
Ref reflect_record_component(Class *type, const Details *component);

/* A java.lang.invoke.ResolvedMethodName, which keeps the method's class alive. */
Ref new_resolved_method(Method *method);

/* Whether even reflection cannot write the field. */
static inline bool is_trusted_final(const Field *field) {
    return HAS_ACCESS(field, ACC_FINAL) &&
           (HAS_ACCESS(field, ACC_STATIC) || field->holder->is_hidden ||
            field->holder->table->is_record);
}

/* These never fail. */
Method *method_of_reflected(Ref executable);
Field *field_of_reflected(Ref field);
const Details *method_details(const Method *method);
const Details *field_details(const Field *field);

/* Parts of a class's details as a byte[] or a String. They are 0 if absent too, and do nothing if
 * an exception is pending, so one check of `has_exception` can follow several of them. */
Ref detail_bytes(Class *type, List bytes);
Ref detail_string(Class *type, Text text);

/* Initialises the class and allocates, running no constructor. The class must be instantiable. */
Ref new_blank_object(Class *type);
bool check_instantiable(const Class *type);

/* Checks an index from Java code against a set of tags. */
#define TAG_BIT(tag) (1u << (tag))
bool check_pool_index(const Class *type, int32_t index, uint32_t tags);

/* An identity or widening conversion (JLS 5.1.2) between descriptor letters. `from` may be 0, for
 * a value that is no primitive. */
bool widen_primitive(Value *value, char from, char to);

/* A message may be a null pointer. */
void throw_illegal_argument(const char *message);
