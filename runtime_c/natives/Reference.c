#include "natives.h"

#define NATIVE_CLASS "java/lang/ref/Reference"

static Ref *referent_of(Ref reference) {
    return &FIELD(Ref, reference, "java/lang/ref/Reference", "referent");
}

static Value refers_to(const Value *arguments) {
    return int_value(*referent_of(arguments[0].ref) == arguments[1].ref);
}

static Value clear(const Value *arguments) {
    *referent_of(arguments[0].ref) = 0;
    return NO_VALUE;
}

NATIVE_BIND("refersTo0", NULL, refers_to);
NATIVE_BIND("clear0", NULL, clear);
NATIVE(get0) { return ref_value(*referent_of(arguments[0].ref)); }
NATIVE(getAndClearReferencePendingList) { return ref_value(take_pending_references()); }
NATIVE(hasReferencePendingList) { return int_value(has_pending_references()); }

NATIVE(waitForReferencePendingList) {
    wait_for_pending_references();
    return NO_VALUE;
}

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/ref/PhantomReference"

NATIVE_BIND("refersTo0", NULL, refers_to);
NATIVE_BIND("clear0", NULL, clear);

#undef NATIVE_CLASS
#define NATIVE_CLASS "java/lang/ref/Finalizer"

NATIVE(isFinalizationEnabled) { return int_value(true); }
NATIVE_IGNORED(reportComplete);
