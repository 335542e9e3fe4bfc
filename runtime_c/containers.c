/* The map and the vector of support.h. */
#include "support.h"

static struct MapEntry *find_entry(const Map *map, const void *key, size_t length, uint32_t hash) {
    for (uint32_t i = hash;; i++) {
        struct MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->length == length && !memcmp(entry->key, key, length)))
            return entry;
    }
}

static uint32_t map_hash(const char *key, size_t length) {
    uint64_t hash = length, word = 0;
    if (length < sizeof word) {
        while (length) word = word << 8 | (uint8_t)key[--length];
    } else {
        for (; length > sizeof word; length -= sizeof word) {
            memcpy(&word, key + length - sizeof word, sizeof word);
            hash = fold_multiply(hash ^ word, 0x9e3779b97f4a7c15);
        }
        memcpy(&word, key, sizeof word);
    }
    return fold_multiply(hash ^ word, 0xd6e8feb86659fd93);
}

void *map_get(const Map *map, const void *key, size_t length) {
    return map->count ? find_entry(map, key, length, map_hash(key, length))->value : NULL;
}

static void grow_map(Map *map) {
    Map old = *map;
    map->capacity = MAX(8, old.capacity * 2);
    map->entries = allocate_zeroed(map->capacity * sizeof *map->entries);
    for (struct MapEntry *entry = old.entries; entry < old.entries + old.capacity; entry++)
        if (entry->key) *find_entry(map, entry->key, entry->length, entry->hash) = *entry;
    free(old.entries);
}

void map_put(Map *map, const void *key, size_t length, void *value) {
    if (map->count * 3 >= map->capacity * 2) grow_map(map);
    uint32_t hash = map_hash(key, length);
    struct MapEntry *entry = find_entry(map, key, length, hash);
    map->count += !entry->key;
    *entry = (struct MapEntry){key, length, hash, value};
}

void vector_grow(Vector *vector) {
    vector->capacity = MAX(8, vector->capacity * 2);
    vector->items = realloc(vector->items, vector->capacity * sizeof *vector->items);
    if (!vector->items) fatal("out of native memory");
}

bool vector_contains(const Vector *vector, uintptr_t item) {
    for (size_t i = vector->count; i--;)
        if (vector->items[i] == item) return true;
    return false;
}
