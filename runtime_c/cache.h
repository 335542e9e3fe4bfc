/* The runtime's side of the cache. */
#pragma once
#include "support.h"

/* --- cache/entries.c --- */

void cache_start(void);

/* Only optimised code is ever replaced by a later version. */
typedef enum { ENTRY_TABLE, ENTRY_BASELINE, ENTRY_OPTIMIZED } EntryKind;

/* An entry, or null. A table is in the arena; code is given back with `cache_release`. */
const void *cache_load(Key key, EntryKind kind);
void cache_release(const void *code);

/* Opens a file or folder that only this user or root can change; -1 otherwise. */
int open_trusted(int folder, const char *name);

/* Whether a SIGBUS came from an index that was truncated while in use. It then reads as empty. */
bool cache_absorb_fault(const void *address);

/* --- cache/identity.c --- */

/* What the package's files and the CPU come to. It also sets the journal's program key. */
Key identify_build(void);

/* --- cache/program_image.c --- */

void open_program_image(const char *folder);
const void *find_in_program_image(Key key);
bool is_in_program_image(const void *entry);
void note_use(Key key, EntryKind kind);

/* Lets another process that maps the arena see the image's tables. */
void share_program_image(void);

/* At exit: puts this run's uses in the journal, unless the image served nearly all of them. */
bool ask_for_program_image(void);
