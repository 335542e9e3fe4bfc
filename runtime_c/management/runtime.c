/* The natives of the runtime, class loading and diagnostic beans, and the management interface.
 *
 * The JDK's management libraries reach HotSpot through a table of functions. This VM binds the
 * natives that would use it, so its table only has to let the libraries load: the operating system
 * bean is theirs. The natives that remain belong to HotSpot's internal beans, and throw.
 */
#include <unistd.h>

#include "jni/jni.h"
#include "natives/conversions.h"

enum { INTERFACE_VERSION = 0x20040000, GET_VERSION_SLOT = 2, INTERFACE_SLOTS = 64 };

static intptr_t interface_version(void) { return INTERFACE_VERSION; }
static intptr_t unsupported(void) {
    return throw_unsupported("This part of HotSpot's management interface");
}

EXPORTED const void *JVM_GetManagement(void) {
    static intptr_t (*const functions[INTERFACE_SLOTS])(void) = {
        [GET_VERSION_SLOT] = interface_version,
        [GET_VERSION_SLOT + 1 ... INTERFACE_SLOTS - 1] = unsupported,
    };
    return functions;
}

#define NATIVE_CLASS "sun/management/VMManagementImpl"

NATIVE(getVersion0) { return ref_value(new_string("4.0")); }

/* Left false: compilation time, contention time, and the diagnostic command bean. */
NATIVE(initOptionalSupportFields) {
    static const char *const supported[] = {
        "currentThreadCpuTimeSupport", "otherThreadCpuTimeSupport",    "objectMonitorUsageSupport",
        "synchronizerUsageSupport",    "threadAllocatedMemorySupport",
    };
    for (size_t i = 0; i < COUNT_OF(supported); i++)
        *(uint8_t *)require_field(NATIVE_CLASS, supported[i])->offset = true;
    return NO_VALUE;
}

NATIVE(getProcessId) { return int_value(getpid()); }
NATIVE(getStartupTime) { return long_value(statistics.start_millis); }
NATIVE(getUptime0) { return long_value((monotonic_nanos() - statistics.start_nanos) / 1000000); }
NATIVE(getTotalClassCount) { return long_value(statistics.classes_loaded); }
NATIVE(getUnloadedClassCount) { return long_value(statistics.classes_unloaded); }
NATIVE(getVerboseClass) { return int_value(options.verbose_class != 0); }
NATIVE(getVerboseGC) { return int_value(options.verbose_gc != 0); }

#undef NATIVE_CLASS
#define NATIVE_CLASS "sun/management/ClassLoadingImpl"

NATIVE(setVerboseClass) {
    options.verbose_class = arguments[0].i;
    return NO_VALUE;
}

/* None of HotSpot's flags exists here, and the bean says so of each one that it is asked for. */
#undef NATIVE_CLASS
#define NATIVE_CLASS "com/sun/management/internal/Flag"

NATIVE_IGNORED(initialize);
NATIVE(getInternalFlagCount) { return int_value(0); }
NATIVE(getFlags) { return int_value(0); }

#undef NATIVE_CLASS
#define NATIVE_CLASS "com/sun/management/internal/HotSpotDiagnostic"

NATIVE_UNSUPPORTED(dumpHeap0, "heap dumps")
