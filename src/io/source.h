/* A text file being read line by line through a fixed buffer. It keeps its own error, so that
 * several can be read at once. */
#ifndef MPS_IO_SOURCE_H
#define MPS_IO_SOURCE_H

#include "exec/context.h"
#include "io/decimal.h"

/* A block stays in the L2 cache between being read and being parsed. It also bounds a line. */
enum {
    MPS_SOURCE_BLOCK = 256 << 10,
    MPS_SOURCE_BUFFER = MPS_SOURCE_BLOCK + 1 + MPS_DECIMAL_LOOKAHEAD
};

typedef struct mps_source {
    const char *path;
    int descriptor; /* -1 when closed */
    bool is_regular, is_drained;
    bool has_bare_returns; /* whether CR alone ends a line, as on the classic Mac OS */
    int64_t bytes;         /* a regular file's size; otherwise those read so far */
    char *buffer;
    const char *cursor; /* NULL past the last line */
    const char *end;    /* of the buffer's whole lines, each of which ends in a newline */
    int64_t filled;
    int64_t line; /* the cursor's, from 1 */
    int cause;    /* errno, after MPS_ERROR_FILE */
    mps_message error;
} mps_source;

/* Puts the cursor on the first line. The buffer is lent, and has MPS_SOURCE_BUFFER bytes. */
mps_status mps_source_open(mps_source *source, const char *path, char *buffer);

void mps_source_close(mps_source *source);

/* Moves from a newline to the first word after it. */
mps_status mps_source_next_word(mps_source *source);

/* Likewise, but passes over comments too. */
mps_status mps_source_next_line(mps_source *source);

/* Sets the error to "path:line: cause". */
__attribute__((format(printf, 2, 3), cold)) void mps_source_set_error(mps_source *source,
                                                                      const char *format, ...);

#define MPS_REFUSE(source, status, ...) (mps_source_set_error(source, __VA_ARGS__), status)

/* Sets the error to say that `what` was expected, and to quote the word at `text`. */
__attribute__((cold)) void mps_source_expected(mps_source *source, const char *text,
                                               const char *what);

#define MPS_EXPECTED(source, text, what) (mps_source_expected(source, text, what), MPS_ERROR_FORMAT)

/* The end of a path, short enough to leave room in a message for the cause. */
const char *mps_path_tail(const char *path);

static inline bool mps_is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static inline bool mps_ends_word(char c) {
    return mps_is_blank(c) || c == '\n';
}

static inline const char *mps_skip_blanks(const char *text) {
    while (mps_is_blank(*text))
        text++;
    return text;
}

/* Takes a word that is a whole number, and the blanks after it. */
MPS_INLINE mps_status mps_source_count(mps_source *source, const char *what, int64_t *count) {
    enum {
        MOST_DIGITS = 18
    };
    const char *first = source->cursor + (*source->cursor == '+');
    uint64_t value = 0;
    const char *end = mps_take_digits(first, &value);
    if (end == first || !mps_ends_word(*end))
        return MPS_EXPECTED(source, source->cursor, what);
    if (end - first > MOST_DIGITS)
        return MPS_REFUSE(source, MPS_ERROR_LIMIT, "%s has more than %d digits", what, MOST_DIGITS);
    *count = (int64_t)value;
    source->cursor = mps_skip_blanks(end);
    return MPS_SUCCESS;
}

/* Checks that the line has no more words. */
static inline mps_status mps_source_end_line(mps_source *source) {
    if (*source->cursor != '\n')
        return MPS_EXPECTED(source, source->cursor, "the end of the line");
    return MPS_SUCCESS;
}

#endif
