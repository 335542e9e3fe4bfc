#include "natives.h"

#define NATIVE_CLASS "java/lang/Runtime"

NATIVE(availableProcessors) { return int_value(machine_processors()); }
NATIVE(maxMemory) { return long_value(heap_max_size()); }
NATIVE(totalMemory) { return long_value(heap_committed_size()); }

NATIVE(freeMemory) {
    size_t committed = heap_committed_size();
    return long_value(committed - MIN(heap_used_size(), committed));
}

NATIVE(gc) {
    if (!options.disable_explicit_gc) collect_everything();
    return NO_VALUE;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/Shutdown"

NATIVE_IGNORED(beforeHalt);
NATIVE(halt0) { vm_exit(arguments[0].i); }
