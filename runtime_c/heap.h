/* The heap's interface to the rest of the runtime. gc/blocks.h describes its design. */
#pragma once
#include "objects.h"

void heap_create(void);
void enable_collection(void); /* once the first classes are loaded */

/* Zeroed memory with the class word set, or 0 after throwing OutOfMemoryError. */
Ref heap_allocate(Class *type, size_t size);
Ref heap_allocate_immobile(Class *type, size_t size);

/* Gives up what is left of a thread's allocation buffer. */
struct Thread;
void retire_buffer(struct Thread *thread);

void collect_everything(void);

size_t heap_max_size(void);
size_t heap_committed_size(void);
size_t heap_used_size(void);

/* Makes a C variable a root for good. */
void add_root(Ref *place);

/* Stores into a place outside the heap that lives as long as the class, unless it is set already.
 * Returns what the place holds. */
Ref set_class_root(Class *owner, Ref *place, Ref value);

typedef struct Root {
    struct Root *next;
    Ref *place;
} Root;

/* Has minor collections update a place until its object is old. Needs the metadata lock. */
void remember_place(Ref *place);

/* Handles with a stable address. A weak one is cleared like a phantom reference. */
Ref *new_global_handle(Ref object, bool is_weak);
void delete_global_handle(Ref *handle);
void delete_global_handle_locked(Ref *handle); /* under the metadata lock */
typedef enum { NOT_GLOBAL, STRONG_GLOBAL, WEAK_GLOBAL } HandleKind;
HandleKind global_handle_kind(const Ref *handle);

/* The references that the collector has cleared, linked through `discovered`. */
bool has_pending_references(void);
Ref take_pending_references(void);
void wait_for_pending_references(void);
