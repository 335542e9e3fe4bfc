/* What jdk.internal.misc.Signal asks of the signal handlers. */
#pragma once
#include <stdint.h>

/* How Java names a handler. Any other number is the address of a C function. */
enum { HANDLER_REFUSED = -1, HANDLER_DEFAULT, HANDLER_IGNORE, HANDLER_JAVA };

/* Returns the handler that it replaces, or HANDLER_REFUSED. */
int64_t set_signal_handler(int number, int64_t handler);
