/* The 128-bit hashes that name tables and code. */
#include "support.h"

/* Each lane also keeps its old state and input, so that no input word can zero it. */
static inline Key absorb(Key key, uint64_t a, uint64_t b) {
    uint64_t low =
        fold_multiply(key.low ^ a ^ 0x9e3779b97f4a7c15, key.high ^ b ^ 0xd6e8feb86659fd93);
    uint64_t high =
        fold_multiply(key.low + b + 0xbf58476d1ce4e5b9, key.high + a + 0x94d049bb133111eb);
    return (Key){low + key.high + b, high ^ key.low ^ a};
}

Key derive_key(Key key, uint64_t a, uint64_t b) { return absorb(absorb(key, a, b), 0, 0); }

/* Guards against accidents, not attackers: whoever supplies a class already runs code here. */
Key key_of_bytes(const void *bytes, size_t length, Key key) {
    uint64_t words[2];
    size_t done = 0;
    /* Long inputs go through four lanes, which the CPU works on at once. */
    if (length >= 256) {
        Key lanes[4] = {absorb(key, 0, 1), absorb(key, 0, 2), absorb(key, 0, 3), absorb(key, 0, 4)};
        for (; done + 64 <= length; done += 64) {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                memcpy(words, (const char *)bytes + done + 16 * i, 16);
                lanes[i] = absorb(lanes[i], words[0], words[1]);
            }
        }
        for (int i = 0; i < 4; i++) key = absorb(key, lanes[i].low, lanes[i].high);
    }
    for (; done + 16 <= length; done += 16) {
        memcpy(words, (const char *)bytes + done, 16);
        key = absorb(key, words[0], words[1]);
    }
    words[0] = words[1] = 0;
    memcpy(words, (const char *)bytes + done, length - done);
    return absorb(absorb(key, words[0], words[1]), length, 0);
}
