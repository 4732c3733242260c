/* Numbers to and from decimal text: correctly rounded, and the same in every locale. */
#ifndef MPS_IO_DECIMAL_H
#define MPS_IO_DECIMAL_H

#include "exec/base.h"
#include <string.h>

enum {
    MPS_DECIMAL_LOOKAHEAD = 8, /* bytes that parsing may read past a number's end */
    MPS_DECIMAL_ROOM = 32      /* bytes that formatting may write */
};

/* Call before any function below. It is cheap, and safe from any thread. */
void mps_decimal_prepare(void);

/* Parses the number that starts at `text`, and returns its end, or NULL if there is none. It is
 * rounded once, to float if `single`. One that is finite but too large sets `*overflows`. */
const char *mps_decimal_parse(const char *text, bool single, double *value, bool *overflows);

/* Both write no terminator, and return the end. `single` asks for digits enough for a float. */
char *mps_decimal_format(char *text, double value, bool single);
char *mps_decimal_format_integer(char *text, uint64_t value);

static inline bool mps_is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

/* Appends a run of digits to `*value`, modulo 2^64, and returns its end. It takes up to eight at a
 * time, as the bytes of one word, so that runs of uneven length cost no mispredicted branches. */
MPS_INLINE const char *mps_take_digits(const char *text, uint64_t *value) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first digit is the low byte");
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word;; text += sizeof word) {
        memcpy(&word, text, sizeof word);
        word ^= '0' * ones;
        const uint64_t others = (word | (word + 6 * ones)) & 0xf0 * ones;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count); /* leading zeros push the rest out */
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *value = *value * scales[count] + (uint32_t)(word * 10000 + (word >> 32));
        if (others)
            return text + count;
    }
}

/* Whether `text` starts with the lower-case ASCII `word`, in either case. strncasecmp would follow
 * the locale, and a Turkish one does not pair I with i. */
static inline bool mps_starts_with(const char *text, const char *word) {
    for (; *word; text++, word++)
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *word)
            return false;
    return true;
}

#endif
