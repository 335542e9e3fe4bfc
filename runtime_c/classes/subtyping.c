/* Subtype tests beyond the display, and method selection (JVMS 5.4.6). */
#include "classes.h"

/* The address of the class's methods for an interface. A miss replaces the cache's entry. */
static const Itable *find_itable(Class *type, const Class *interface, Itable *copy) {
    Itable *cached = &type->itable_cache[interface->key.low % ITABLE_CACHE_SIZE];
    __atomic_load(cached, copy, __ATOMIC_RELAXED);
    if (LIKELY(copy->interface == ADDRESS(interface))) return copy;
    if (!(type->interface_bits >> interface->key.low % 64 & 1)) return NULL;
    for (Itable *itable = type->itables; itable < type->itables + type->itable_count; itable++) {
        if (itable->interface != ADDRESS(interface)) continue;
        __atomic_store(cached, itable, __ATOMIC_RELAXED);
        return itable;
    }
    return NULL;
}

bool is_subtype_slowly(Class *type, Class *target) {
    if (target->is_interface) return find_itable(type, target, &(Itable){0});
    if (target->element) return type->element && is_subtype(type->element, target->element);
    while (type && type != target) type = type->super;
    return type;
}

Method *virtual_target(Class *receiver, Method *resolved) {
    Class *holder = resolved->holder;
    if (resolved->slot != NO_SLOT) return RECORD(Method, receiver->vtable[resolved->slot]);
    if (!holder->is_interface) return resolved;
    Itable copy;
    const Itable *itable = find_itable(receiver, holder, &copy);
    if (!itable) return NULL;
    if (HAS_ACCESS(resolved, ACC_PRIVATE)) return resolved;
    return RECORD(Method, RECORD(uint32_t, itable->methods)[resolved - holder->methods]);
}

uint32_t selected_method(uint32_t type, uint32_t method) {
    return ADDRESS(virtual_target(RECORD(Class, type), RECORD(Method, method)));
}
