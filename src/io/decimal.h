/* Numbers to and from decimal text: correctly rounded, and the same in every locale. */
#ifndef MPS_IO_DECIMAL_H
#define MPS_IO_DECIMAL_H

#include "exec/base.h"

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

/* Whether `text` starts with the lower-case ASCII `word`, in either case. strncasecmp would follow
 * the locale, and a Turkish one does not pair I with i. */
static inline bool mps_starts_with(const char *text, const char *word) {
    for (; *word; text++, word++)
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *word)
            return false;
    return true;
}

#endif
