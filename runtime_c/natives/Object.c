#include "natives.h"

#define NATIVE_CLASS "java/lang/Object"

NATIVE(getClass) { return ref_value(class_of(arguments[0].ref)->mirror); }
NATIVE(hashCode) { return int_value(identity_hash(arguments[0].ref)); }

static Ref fill_copy(Ref copy, Ref original) {
    if (!copy) return 0;
    size_t size = object_size(original);
    memcpy(address_of(copy) + HEADER_SIZE, address_of(original) + HEADER_SIZE, size - HEADER_SIZE);
    if (class_of(copy)->kind != CLASS_PRIMITIVE_ARRAY) mark_cards(address_of(copy), size);
    return copy;
}

Ref clone_array(Ref array) {
    return fill_copy(heap_allocate(class_of(array), object_size(array)), array);
}

NATIVE(clone) {
    Ref original = arguments[0].ref;
    Class *type = class_of(original);
    if (is_array(type)) return ref_value(clone_array(original));
    if (is_subtype(type, BOOT_CLASS("java/lang/Cloneable")))
        return ref_value(fill_copy(allocate_instance(type), original));
    SCOPED_TEXT name = external_name(type);
    throw_new("java/lang/CloneNotSupportedException", "%s", name);
    return NO_VALUE;
}

NATIVE(notify) {
    monitor_notify(arguments[0].ref, false);
    return NO_VALUE;
}

NATIVE(notifyAll) {
    monitor_notify(arguments[0].ref, true);
    return NO_VALUE;
}

NATIVE(wait0) {
    if (arguments[1].j < 0)
        throw_new("java/lang/IllegalArgumentException", "timeout value is negative");
    else
        monitor_wait(arguments[0].ref, arguments[1].j);
    return NO_VALUE;
}
