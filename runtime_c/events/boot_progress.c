/* Tells someone at a terminal why the very first run takes seconds to start. */
#include <unistd.h>

#include "events.h"

enum { TYPICAL_BOOT_CLASSES = 330, FEW_TABLES = 20 };

#define CLEAR_LINE "\r\033[K"

static bool is_over, is_shown;

void show_boot_progress(void) {
    if (is_over || statistics.python_answers < FEW_TABLES) return;
    if (!journal->cache_folder || logs_classes() || options.log_compilation ||
        tcgetpgrp(STDERR_FILENO) != getpgrp()) {
        is_over = true;
        return;
    }
    is_shown = true;
    dprintf(STDERR_FILENO, CLEAR_LINE "jvmjit: preparing the class library, once: %lu%%",
            MIN(statistics.classes_loaded * 100 / TYPICAL_BOOT_CLASSES, 99));
}

void end_boot_progress(void) {
    is_over = true;
    if (is_shown) dprintf(STDERR_FILENO, CLEAR_LINE);
    is_shown = false;
}
