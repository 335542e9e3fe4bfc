/* The objects of java.lang.reflect. A member's `slot` is its index in its class's fields or methods.
 * Functions that return 0 or false have thrown, unless noted. */
#pragma once
#include "classes.h"

Ref reflect_method(Method *method); /* a Method or a Constructor */
Ref reflect_field(Field *field);

/* These never fail. */
Method *method_of_reflected(Ref executable);
Field *field_of_reflected(Ref field);
