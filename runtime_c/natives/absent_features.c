/* Optional features that this VM lacks. The JDK asks about each and does without it. */
#include <unistd.h>

#include "conversions.h"

/* There is no class data sharing archive: none is in use or being dumped, and it holds nothing. */
#define NATIVE_CLASS "jdk/internal/misc/CDS"

NATIVE_IGNORED(getCDSConfigStatus);
/* This fixes the order of Set.of and Map.of, which is unspecified, so that runs take the same
 * paths. */
NATIVE(getRandomSeedForDumping) { return long_value(0x6a766d6a6974); }
NATIVE_IGNORED(initializeFromArchive);
NATIVE_BIND("logLambdaFormInvoker", "(Ljava/lang/String;)V", ignore_native);
NATIVE_IGNORED(needsClassInitBarrier0);
NATIVE_UNSUPPORTED(defineArchivedModules, "class data sharing")
NATIVE_UNSUPPORTED(dumpClassList, "class data sharing")
NATIVE_UNSUPPORTED(dumpDynamicArchive, "class data sharing")

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/invoke/LambdaProxyClassArchive"

NATIVE_IGNORED(addToArchive);
NATIVE_IGNORED(findFromArchive);

/* Without continuations, the JDK runs each virtual thread on a platform thread of its own. */
#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/vm/ContinuationSupport"

NATIVE(isSupported0) { return int_value(false); }

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/vm/Continuation"

NATIVE_IGNORED(registerNatives);
NATIVE_IGNORED(pin);
NATIVE_IGNORED(unpin);
NATIVE_UNSUPPORTED(enterSpecial, "continuations")
NATIVE_UNSUPPORTED(doYield, "continuations")
NATIVE_UNSUPPORTED(isPinned0, "continuations")

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/VirtualThread"

NATIVE_IGNORED(registerNatives);
NATIVE_IGNORED(postPinnedEvent);
NATIVE_IGNORED(notifyJvmtiStart);
NATIVE_IGNORED(notifyJvmtiEnd);
NATIVE_IGNORED(notifyJvmtiMount);
NATIVE_IGNORED(notifyJvmtiUnmount);
NATIVE_IGNORED(notifyJvmtiDisableSuspend);

/* The class's initialiser starts a daemon that waits here for unmounted threads. None ever comes.
 */
NATIVE(takeVirtualThreadListToUnblock) {
    OUTSIDE_JAVA(for (;;) pause());
    return NO_VALUE;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/vm/ForeignLinkerSupport"

NATIVE(isSupported0) { return int_value(false); }

/* The Vector API has no intrinsics, so it runs its plain Java code. */
#undef NATIVE_CLASS
#define NATIVE_CLASS "jdk/internal/vm/vector/VectorSupport"

NATIVE_IGNORED(registerNatives);
NATIVE(getMaxLaneCount) { return int_value(-1); }
NATIVE(getCPUFeatures) { return ref_value(new_string("")); }
