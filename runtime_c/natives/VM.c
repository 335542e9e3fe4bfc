/* What the JDK asks of the VM about itself and its options: jdk.internal.misc.VM and some smaller
 * classes. The natives for user and group ids are libjava's. */
#include <langinfo.h>
#include <time.h>

#include "conversions.h"

#define NATIVE_CLASS "jdk/internal/misc/VM"

NATIVE_IGNORED(initialize); /* it only registers natives */

/* Text from the command line is in the locale's encoding, or in UTF-8 if the JDK lacks that. */
static Ref new_platform_strings(const char **texts) {
    Ref strings = new_string_list(texts);
    for (int32_t i = 0; strings && i < array_length(strings); i++) {
        if (is_ascii(texts[i], strlen(texts[i]))) continue;
        Ref bytes = new_byte_array(texts[i], strlen(texts[i]));
        Ref encoding = bytes ? new_string(nl_langinfo(CODESET)) : 0;
        if (!encoding) return 0;
        Ref decoded =
            construct(BOOT_METHOD("java/lang/String", "<init>", "([BLjava/lang/String;)V"),
                      ARGUMENTS(ref_value(bytes), ref_value(encoding)));
        if (!take_exception()) set_element(strings, i, decoded);
    }
    return strings;
}

NATIVE(getRuntimeArguments) { return ref_value(new_platform_strings(options.vm_arguments)); }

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

NATIVE(vmProperties) { return ref_value(new_platform_strings(options.properties)); }

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/vm/VMSupport"

/* Fixed, unlike java.io.tmpdir, so that other processes can find it. */
NATIVE(getVMTemporaryDirectory) { return ref_value(new_string(P_tmpdir)); }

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
        new_string_list((const char *[]){"sun.java.command", given_property("sun.java.command"),
                                         "sun.jvm.args", vm_arguments, "sun.jvm.flags", "", NULL});
    Method *put = BOOT_METHOD("java/util/Properties", "put",
                              "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    for (int32_t i = 0; !has_exception() && i < array_length(pairs); i += 2) {
        const Ref *pair = ELEMENTS(Ref, pairs) + i;
        call_virtual(put, ARGUMENTS(arguments[0], ref_value(pair[0]), ref_value(pair[1])));
    }
    return arguments[0];
}
