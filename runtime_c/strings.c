/* java.lang.String from and to C text, and the table of interned strings. */
#include "classes.h"
#include "heap.h"

#define STRING "java/lang/String"

/* Looked up at boot, since that is not possible under the metadata lock. */
static uint32_t value_offset, coder_offset;

void prepare_strings(void) {
    value_offset = OFFSET_OF(STRING, "value");
    coder_offset = OFFSET_OF(STRING, "coder");
}

static Ref bytes_of(Ref string) { return AT(Ref, string, value_offset); }
static bool is_wide(Ref string) { return AT(uint8_t, string, coder_offset); }

int32_t string_length(Ref string) { return array_length(bytes_of(string)) >> is_wide(string); }

uint16_t string_char(Ref string, int32_t index) {
    Ref bytes = bytes_of(string);
    return is_wide(string) ? ELEMENTS(uint16_t, bytes)[index] : ELEMENTS(uint8_t, bytes)[index];
}

static Ref wrap_bytes(Ref bytes, bool wide) {
    Ref string = bytes ? allocate_instance(BOOT_CLASS(STRING)) : 0;
    if (!string) return 0;
    set_ref(string, value_offset, bytes);
    AT(uint8_t, string, coder_offset) = wide;
    return string;
}

Ref new_string_from_chars(const uint16_t *chars, int32_t length) {
    uint16_t all = 0;
    for (int32_t i = 0; i < length; i++) all |= chars[i];
    if (all > 0xff) return wrap_bytes(new_byte_array(chars, length * 2), true);
    Ref bytes = new_array_of(primitive_class('B'), length);
    for (int32_t i = 0; bytes && i < length; i++) ELEMENTS(uint8_t, bytes)[i] = chars[i];
    return wrap_bytes(bytes, false);
}

/* A byte that starts no whole sequence stands for itself. */
uint32_t next_code_point(const char **next) {
    const uint8_t *text = (const uint8_t *)*next;
    int extra = *text >= 0xf0 ? 3 : *text >= 0xe0 ? 2 : *text >= 0xc0 ? 1 : 0, found = 0;
    uint32_t point = *text & (0x3f >> extra);
    for (; found < extra && (text[found + 1] & 0xc0) == 0x80; found++)
        point = point << 6 | (text[found + 1] & 0x3f);
    if (!extra || found < extra) point = *text, found = 0;
    *next += found + 1;
    return point;
}

int32_t decode_text(const char *text, uint16_t *chars) {
    int32_t length = 0;
    while (*text) {
        uint32_t point = next_code_point(&text);
        if (point > 0xffff) {
            chars[length++] = 0xd7c0 + (point >> 10);
            point = 0xdc00 | (point & 0x3ff);
        }
        chars[length++] = point;
    }
    return length;
}

bool is_ascii(const char *text, size_t length) {
    uint8_t all = 0;
    for (size_t i = 0; i < length; i++) all |= text[i];
    return all < 0x80;
}

Ref new_string(const char *text) {
    if (!text) return 0;
    size_t size = strlen(text);
    if (is_ascii(text, size)) return wrap_bytes(new_byte_array(text, size), false);
    uint16_t *chars = allocate_zeroed(size * sizeof *chars);
    Ref string = new_string_from_chars(chars, decode_text(text, chars));
    free(chars);
    return string;
}

char *string_region_text(Ref string, int32_t start, int32_t length) {
    char *text = allocate_zeroed((size_t)length * (is_wide(string) ? 3 : 2) + 1), *next = text;
    for (int32_t i = start; i < start + length; i++) {
        uint16_t c = string_char(string, i);
        if (c && c < 0x80) {
            *next++ = c;
            continue;
        }
        if (c >= 0x800) *next++ = 0xe0 | c >> 12;
        *next++ = c >= 0x800 ? 0x80 | (c >> 6 & 0x3f) : 0xc0 | c >> 6;
        *next++ = 0x80 | (c & 0x3f);
    }
    return text;
}

char *string_text(Ref string) {
    return string ? string_region_text(string, 0, string_length(string)) : NULL;
}

/* Entries do not move, so the collector can remember the young ones. Under the metadata lock. */
typedef struct Interned {
    struct Interned *next;
    Ref string;
    uint32_t hash;
} Interned;

static Interned **buckets;
static size_t bucket_count, interned_count;

typedef struct {
    const void *bytes;
    int32_t size;
    bool wide;
    uint32_t hash;
} Contents;

static Contents contents_of(const void *bytes, int32_t size, bool wide) {
    return (Contents){bytes, size, wide, key_of_bytes(bytes, size, (Key){0}).low};
}

static void link_entry(Interned *entry) {
    Interned **bucket = &buckets[entry->hash & (bucket_count - 1)];
    entry->next = *bucket;
    *bucket = entry;
}

static void grow_table(void) {
    Interned **old = buckets;
    size_t old_count = bucket_count;
    bucket_count = MAX(4096, old_count * 4);
    buckets = allocate_zeroed(bucket_count * sizeof *buckets);
    for (size_t i = 0; i < old_count; i++) {
        for (Interned *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(entry);
        }
    }
    free(old);
}

/* The string with these contents; else `candidate`, which is added unless it is 0. */
static Ref find_or_add(Contents contents, Ref candidate) {
    pthread_mutex_lock(&metadata_lock);
    if (interned_count >= bucket_count) grow_table();
    Interned *entry = buckets[contents.hash & (bucket_count - 1)];
    for (; entry; entry = entry->next) {
        if (entry->hash != contents.hash || is_wide(entry->string) != contents.wide) continue;
        Ref bytes = bytes_of(entry->string);
        if (array_length(bytes) == contents.size &&
            !memcmp(ELEMENTS(char, bytes), contents.bytes, contents.size))
            break;
    }
    if (!entry && candidate) {
        entry = allocate_zeroed(sizeof *entry);
        *entry = (Interned){.string = candidate, .hash = contents.hash};
        link_entry(entry);
        remember_place(&entry->string);
        interned_count++;
    }
    pthread_mutex_unlock(&metadata_lock);
    return entry ? entry->string : 0;
}

Ref intern_string(Ref string) {
    Ref bytes = bytes_of(string);
    return find_or_add(contents_of(ELEMENTS(char, bytes), array_length(bytes), is_wide(string)),
                       string);
}

Ref intern_text(const char *text) {
    size_t size = strlen(text);
    Ref string = is_ascii(text, size) ? find_or_add(contents_of(text, size, false), 0) : 0;
    if (string) return string;
    string = new_string(text);
    return string ? intern_string(string) : 0;
}

void sweep_interned_strings(bool (*update)(Ref *place)) {
    for (size_t i = 0; i < bucket_count; i++) {
        for (Interned **link = &buckets[i], *entry; (entry = *link);) {
            if (update(&entry->string)) {
                link = &entry->next;
                continue;
            }
            *link = entry->next;
            free(entry);
            interned_count--;
        }
    }
}
