/* Small things that every part of the runtime needs. */
#pragma once
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "python_api.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALIGN_UP(value, unit) (((value) + (unit) - 1) & ~((uintptr_t)(unit) - 1))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, index + 1)))
#define EXPORTED __attribute__((visibility("default")))

#define LOAD_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define COMPARE_AND_SET(place, old, new) __sync_bool_compare_and_swap(&(place), old, new)

/* A record as the 32-bit address that tables and compiled code hold, and back. */
#define ADDRESS(record) ((uint32_t)(uintptr_t)(record))
#define RECORD(Type, address) ((Type *)(uintptr_t)(uint32_t)(address))

#define TEXT(table, text) ((const char *)(table) + (text))
#define ITEMS(Type, table, list) ((const Type *)((const char *)(table) + (list).offset))

/* Computes a value that is never 0 once for each place it is written. Racing threads may both. */
#define ONCE(Type, expression)                                                                     \
    __extension__({                                                                                \
        static Type once_;                                                                         \
        LIKELY(once_) ? once_ : (once_ = (expression));                                            \
    })

/* A `char *` that is freed when it goes out of scope. */
#define SCOPED_TEXT __attribute__((cleanup(free_scoped_text))) char *
static inline void free_scoped_text(char **text) { free(*text); }

enum { HUGE_PAGE = 2 << 20 };

extern Options options;
#define journal ((Journal *)ARENA_START)

/* Guards dictionaries and lists of records. Nothing that allocates in the heap, blocks or polls
 * runs under it. */
extern pthread_mutex_t metadata_lock;

/* --- support.c --- */

_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1);
const char *given_property(const char *name); /* of the launcher; empty if there is none */

/* All three give malloc'd text. FORMATTED takes the arguments that follow a function's format. */
char *format_text(const char *format, ...) PRINTF_LIKE(1);
char *format_list(const char *format, va_list arguments);
#define FORMATTED(format)                                                                          \
    __extension__({                                                                                \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = format_list(format, arguments_);                                             \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })
char *replace_char(char *text, char old, char new); /* in place; the text may be null */

void *allocate_zeroed(size_t size); /* calloc that does not fail */
uint64_t address_space_limit(void); /* RLIM_INFINITY if there is none */
void *try_reserve_memory(uintptr_t address, size_t size, int protection); /* null on failure */
void *reserve_memory(uintptr_t address, size_t size, int protection);
_Noreturn void fail_to_reserve(size_t size); /* for the reason in errno */
void populate(void *start, size_t size);     /* cheaper than a fault for each page */

int64_t clock_nanos(clockid_t clock); /* -1 if there is no such clock */
int64_t monotonic_nanos(void);
int64_t epoch_millis(void);

/* --- arena.c --- */

void arena_create(void);
size_t arena_room(void);
char *arena_text(const char *text, size_t length);
uint64_t arena_set_aside(size_t size); /* unaligned, and apart from the records */
/* Keeps bytes that this process is unlikely to read, without mapping their pages. */
uint64_t arena_stow(const void *bytes, size_t size);
extern int arena_file;

/* --- keys.c --- */

Key derive_key(Key key, uint64_t a, uint64_t b);

static inline uint64_t fold_multiply(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* --- containers.c --- */

/* A map from bytes to a pointer. Zeroed memory is an empty map. Keys are not copied. */
typedef struct {
    struct MapEntry {
        const void *key;
        uint32_t length, hash;
        void *value;
    } *entries;
    uint32_t count, capacity;
} Map;

void *map_get(const Map *map, const void *key, size_t length);
void map_put(Map *map, const void *key, size_t length, void *value);

/* A growing array of words. Zeroed memory is an empty vector. */
typedef struct {
    uintptr_t *items;
    size_t count, capacity;
} Vector;

bool vector_contains(const Vector *vector, uintptr_t item);
void vector_grow(Vector *vector);
static inline void vector_push(Vector *vector, uintptr_t item) {
    if (UNLIKELY(vector->count == vector->capacity)) vector_grow(vector);
    vector->items[vector->count++] = item;
}

/* Counters for --stats and the management beans. Racy increments lose only precision. */
typedef struct {
    uint64_t python_entries, python_answers, classes_loaded, classes_unloaded;
    uint64_t requested[3], installed[3], rejected, traps, cached_answers, cached_code;
    uint64_t collections[2], collection_nanos[2]; /* minor, full */
    uint64_t threads_started, peak_threads;
    int64_t start_nanos, start_millis;
} Statistics;
extern Statistics statistics;
