/* jdk.internal.misc.Signal: the names of signals, and Java's way to the handlers in signals.c. */
#include <signal.h>

#include "natives.h"
#include "signals.h"

#define NATIVE_CLASS "jdk/internal/misc/Signal"

#define NAMED(name) {#name, SIG##name}
static const struct {
    const char *name;
    int number;
} signals[] = {
    NAMED(ABRT), NAMED(ALRM), NAMED(BUS),    NAMED(CHLD),  NAMED(CLD),  NAMED(CONT),   NAMED(FPE),
    NAMED(HUP),  NAMED(ILL),  NAMED(INT),    NAMED(IO),    NAMED(IOT),  NAMED(KILL),   NAMED(PIPE),
    NAMED(POLL), NAMED(PROF), NAMED(PWR),    NAMED(QUIT),  NAMED(SEGV), NAMED(STKFLT), NAMED(STOP),
    NAMED(SYS),  NAMED(TERM), NAMED(TRAP),   NAMED(TSTP),  NAMED(TTIN), NAMED(TTOU),   NAMED(URG),
    NAMED(USR1), NAMED(USR2), NAMED(VTALRM), NAMED(WINCH), NAMED(XCPU), NAMED(XFSZ),
};

NATIVE(findSignal0) {
    SCOPED_TEXT name = string_text(arguments[0].ref);
    for (size_t i = 0; name && i < COUNT_OF(signals); i++)
        if (!strcmp(signals[i].name, name)) return int_value(signals[i].number);
    return int_value(-1);
}

NATIVE(handle0) { return long_value(set_signal_handler(arguments[0].i, arguments[1].j)); }

/* Java lets only signals through that it was allowed to handle. */
NATIVE(raise0) {
    OUTSIDE_JAVA(raise(arguments[0].i));
    return NO_VALUE;
}
