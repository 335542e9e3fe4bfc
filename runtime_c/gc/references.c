/* Soft, weak, final and phantom references. */
#include <semaphore.h>

#include "blocks.h"
#include "classes.h"
#include "threads.h"

#define REFERENCE "java/lang/ref/Reference"

/* Looked up before the first collection, which cannot load classes. */
static uint32_t referent_offset, next_offset, discovered_offset, timestamp_offset;
static int64_t *soft_clock;

static Vector weak, final, phantom;
static int64_t oldest_soft_timestamp;
static Ref pending; /* changed by the collector and by the Reference Handler thread */
static sem_t pending_signal;

void prepare_references(void) {
    referent_offset = OFFSET_OF(REFERENCE, "referent");
    next_offset = OFFSET_OF(REFERENCE, "next");
    discovered_offset = OFFSET_OF(REFERENCE, "discovered");
    timestamp_offset = OFFSET_OF("java/lang/ref/SoftReference", "timestamp");
    soft_clock = &STATIC_FIELD(int64_t, "java/lang/ref/SoftReference", "clock");
    *soft_clock = monotonic_nanos() / 1000000;
    sem_init(&pending_signal, 0, 0);
    add_root(&pending);
}

/* An unused soft reference lives for a second per free megabyte. */
void start_references(Collection kind) {
    int64_t free_megabytes = (heap.limit - MIN(heap.used, heap.limit)) >> 20;
    oldest_soft_timestamp = kind == COLLECT_DESPERATELY ? INT64_MAX
                            : kind == COLLECT_YOUNG     ? INT64_MIN
                                                        : *soft_clock - (free_megabytes + 1) * 1000;
    *soft_clock = monotonic_nanos() / 1000000;
}

void discover_reference(Ref reference) {
    Ref *referent = &AT(Ref, reference, referent_offset);
    if (!*referent) return;
    Vector *list = NULL;
    switch (class_of(reference)->kind) {
    case CLASS_SOFT_REFERENCE:
        if (AT(int64_t, reference, timestamp_offset) < oldest_soft_timestamp) list = &weak;
        break;
    case CLASS_WEAK_REFERENCE: list = &weak; break;
    case CLASS_FINAL_REFERENCE: list = AT(Ref, reference, next_offset) ? NULL : &final; break;
    default: list = &phantom;
    }
    if (list && heap.flags[block_of(*referent)] & CONDEMNED)
        vector_push(list, reference);
    else
        trace_field(referent);
}

static void make_pending(Ref reference) {
    set_ref(reference, discovered_offset, pending);
    pending = reference;
}

static void clear_dead(Vector *list) {
    while (list->count) {
        Ref reference = list->items[--list->count];
        Ref *referent = &AT(Ref, reference, referent_offset);
        if (update_if_live(referent)) {
            trace_field(referent);
        } else {
            *referent = 0;
            make_pending(reference);
        }
    }
}

/* All are judged before any referent is revived, since those may reach each other. */
static void revive_finalizable(void) {
    for (size_t i = 0; i < final.count; i++) {
        Ref reference = final.items[i];
        if (AT(Ref, reference, next_offset) || update_if_live(&AT(Ref, reference, referent_offset)))
            continue;
        set_ref(reference, next_offset, reference);
        make_pending(reference);
    }
    while (final.count) trace_field(&AT(Ref, final.items[--final.count], referent_offset));
    trace_all_reached();
}

void process_references(void) {
    Ref pending_before = pending;
    while (weak.count || final.count) {
        clear_dead(&weak);
        revive_finalizable();
    }
    clear_dead(&phantom);
    if (pending && !pending_before) sem_post(&pending_signal);
}

bool has_pending_references(void) { return pending; }

Ref take_pending_references(void) { return __atomic_exchange_n(&pending, 0, __ATOMIC_SEQ_CST); }

void wait_for_pending_references(void) {
    while (!pending) OUTSIDE_JAVA(sem_wait(&pending_signal));
}
