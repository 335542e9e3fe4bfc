/* Floating point. Math may differ from StrictMath by an ulp, so every tier uses the C library's
 * functions, which are faster and, like HotSpot's, almost always correctly rounded. */
#include <math.h>

#include "natives.h"

static Value same_bits(const Value *arguments) { return arguments[0]; }

#define NATIVE_CLASS "java/lang/Float"
NATIVE_BIND("floatToRawIntBits", NULL, same_bits);
NATIVE_BIND("intBitsToFloat", NULL, same_bits);

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/Double"
NATIVE_BIND("doubleToRawLongBits", NULL, same_bits);
NATIVE_BIND("longBitsToDouble", NULL, same_bits);

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/StrictMath"
#define FROM_C(name)                                                                               \
    NATIVE(name) { return (Value){.d = name(arguments[0].d)}; }
FROM_C(sqrt)

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/Math"
FROM_C(sqrt)
FROM_C(sin)
FROM_C(cos)
FROM_C(tan)
FROM_C(exp)
FROM_C(log)

/* C makes these cases 1. */
double java_pow(double base, double exponent) {
    return fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent);
}

NATIVE(pow) { return (Value){.d = java_pow(arguments[0].d, arguments[1].d)}; }

NATIVE_OVERLOAD(fma, "(DDD)D") {
    return (Value){.d = fma(arguments[0].d, arguments[1].d, arguments[2].d)};
}
NATIVE_OVERLOAD(fma, "(FFF)F") {
    return (Value){.f = fmaf(arguments[0].f, arguments[1].f, arguments[2].f)};
}
