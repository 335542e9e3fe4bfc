/* What the JDK asks of the VM about itself and its options: jdk.internal.misc.VM and some smaller
 * classes. The natives for user and group ids are libjava's. */
#include <time.h>

#include "conversions.h"

#define NATIVE_CLASS "jdk/internal/misc/VM"

NATIVE_IGNORED(initialize); /* it only registers natives */

NATIVE(getRuntimeArguments) { return ref_value(new_string_list(options.vm_arguments)); }

static bool find_user_loader(Method *method, uint32_t bci __attribute__((unused)), void *result) {
    if (!method->holder->is_trusted) *(Ref *)result = loader_object(method->holder->loader);
    return method->holder->is_trusted;
}

NATIVE(latestUserDefinedLoader0) {
    Ref loader = 0;
    walk_frames(self, find_user_loader, &loader);
    return ref_value(loader);
}

/* Nanoseconds since that second of the epoch, or -1 if it is 2^32 seconds away or more. */
NATIVE(getNanoTimeAdjustment) {
    const int64_t limit = INT64_C(1) << 32;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t origin = arguments[0].j;
    if (origin <= now.tv_sec - limit || origin >= now.tv_sec + limit) return long_value(-1);
    return long_value((now.tv_sec - origin) * 1000000000 + now.tv_nsec);
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/misc/PreviewFeatures"

NATIVE(isPreviewEnabled) { return int_value(options.enable_preview != 0); }

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/util/SystemProps$Raw"

NATIVE(vmProperties) { return ref_value(new_string_list(options.properties)); }

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/vm/VMSupport"

/* Fixed, unlike java.io.tmpdir, so that other processes can find it. */
NATIVE(getVMTemporaryDirectory) { return ref_value(new_string(P_tmpdir)); }

static const char *launch_command(void) {
    const char *command = "";
    for (const char **pair = options.properties; pair && *pair; pair += 2)
        if (!strcmp(pair[0], "sun.java.command")) command = pair[1];
    return command;
}

static char *joined_vm_arguments(void) {
    char *joined = format_text("%s", "");
    for (const char **argument = options.vm_arguments; argument && *argument; argument++) {
        SCOPED_TEXT before = joined;
        joined = format_text("%s%s%s", before, *before ? " " : "", *argument);
    }
    return joined;
}

NATIVE(initAgentProperties) {
    SCOPED_TEXT vm_arguments = joined_vm_arguments();
    Ref pairs =
        new_string_list((const char *[]){"sun.java.command", launch_command(), "sun.jvm.args",
                                         vm_arguments, "sun.jvm.flags", "", NULL});
    Method *put = BOOT_METHOD("java/util/Properties", "put",
                              "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    for (int32_t i = 0; !has_exception() && i < array_length(pairs); i += 2) {
        const Ref *pair = ELEMENTS(Ref, pairs) + i;
        call_virtual(put, ARGUMENTS(arguments[0], ref_value(pair[0]), ref_value(pair[1])));
    }
    return arguments[0];
}
