#include "natives.h"

#define NATIVE_CLASS "java/lang/String"

NATIVE(intern) { return ref_value(intern_string(arguments[0].ref)); }
