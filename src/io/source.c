/* Reads a file or pipe in blocks of whole lines, and words the errors found in it. */
#include "io/source.h"
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How much of a path and of a word a message quotes. */
enum {
    QUOTED_PATH = 240,
    QUOTED_WORD = 40
};

const char *mps_path_tail(const char *path) {
    return path + mps_max(0, (int64_t)strlen(path) - QUOTED_PATH);
}

void mps_source_set_error(mps_source *source, const char *format, ...) {
    char *text = source->error.text;
    const int length = snprintf(text, sizeof source->error.text, "%s:%" PRId64 ": ",
                                mps_path_tail(source->path), source->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof source->error.text - (size_t)length, format, arguments);
    va_end(arguments);
}

void mps_source_expected(mps_source *source, const char *text, const char *what) {
    if (*text == '\n') {
        mps_source_set_error(source, "expected %s, but the line ends", what);
        return;
    }
    char word[QUOTED_WORD + sizeof "\\x00"] = "";
    for (int length = 0; length < QUOTED_WORD && !mps_ends_word(*text); text++)
        length += snprintf(word + length, sizeof word - (size_t)length,
                           *text >= ' ' && *text <= '~' ? "%c" : "\\x%02x", (unsigned char)*text);
    mps_source_set_error(source, "expected %s, found \"%s%s\"", what, word,
                         mps_ends_word(*text) ? "" : "...");
}

static mps_status report_errno(mps_source *source) {
    source->cause = errno;
    snprintf(source->error.text, sizeof source->error.text, "%s: cannot read: %m",
             mps_path_tail(source->path));
    return MPS_ERROR_FILE;
}

/* Moves the unfinished line to the front, and reads until the buffer is full or the file ends. */
static mps_status read_block(mps_source *source) {
    source->filled -= source->end - source->buffer;
    memmove(source->buffer, source->end, (size_t)source->filled);
    while (!source->is_drained && source->filled < MPS_SOURCE_BLOCK) {
        const ssize_t count = read(source->descriptor, source->buffer + source->filled,
                                   (size_t)(MPS_SOURCE_BLOCK - source->filled));
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return report_errno(source);
        source->is_drained = count == 0;
        source->filled += count;
        source->bytes += source->is_regular ? 0 : count;
    }
    if (source->is_drained && source->filled > 0 && source->buffer[source->filled - 1] != '\n')
        source->buffer[source->filled++] = '\n';
    memset(source->buffer + source->filled, 0, MPS_DECIMAL_LOOKAHEAD);
    return MPS_SUCCESS;
}

static mps_status find_lines(mps_source *source) {
    for (int64_t k = 0; source->has_bare_returns && k < source->filled; k++)
        if (source->buffer[k] == '\r')
            source->buffer[k] = '\n';
    const char *newline = memrchr(source->buffer, '\n', (size_t)source->filled);
    if (!newline && source->filled > 0)
        return MPS_REFUSE(source, MPS_ERROR_FORMAT, "the line is longer than %d bytes",
                          MPS_SOURCE_BLOCK);
    source->cursor = newline ? source->buffer : NULL;
    source->end = newline ? newline + 1 : source->buffer;
    return MPS_SUCCESS;
}

/* Names what a file is if its first bytes show that it is not plain text. */
static mps_status check_signature(mps_source *source) {
    static const struct {
        const char *start, *cause;
    } signatures[] = {
        {"\x1f\x8b", "compressed with gzip; unpack it with gunzip"},
        {"BZh", "compressed with bzip2; unpack it with bunzip2"},
        {"\3757zXZ", "compressed with xz; unpack it with unxz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it with unzstd"},
        {"PK\x03\x04", "a zip archive; unpack it with unzip"},
        {"\xff\xfe", "UTF-16 or UTF-32 text; save it as UTF-8"},
        {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
    };
    const char *text = source->buffer;
    if (source->filled == 0)
        return MPS_REFUSE(source, MPS_ERROR_FORMAT, "the file is empty");
    for (size_t k = 0; k < sizeof signatures / sizeof *signatures; k++)
        if (memcmp(text, signatures[k].start, strlen(signatures[k].start)) == 0)
            return MPS_REFUSE(source, MPS_ERROR_FORMAT, "the file is %s", signatures[k].cause);
    if (memchr(text, 0, 2))
        return MPS_REFUSE(source, MPS_ERROR_FORMAT,
                          "the file is binary or UTF-16; it must be ASCII or UTF-8 text");
    return MPS_SUCCESS;
}

mps_status mps_source_open(mps_source *source, const char *path, char *buffer) {
    *source = (mps_source){.path = path, .buffer = buffer, .end = buffer, .line = 1};
    source->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat facts;
    if (source->descriptor < 0 || fstat(source->descriptor, &facts) != 0)
        return report_errno(source);
    source->is_regular = S_ISREG(facts.st_mode);
    source->bytes = source->is_regular ? facts.st_size : 0;
    MPS_TRY(read_block(source));
    MPS_TRY(check_signature(source));
    const char *first_end = buffer + strcspn(buffer, "\r\n");
    source->has_bare_returns = *first_end == '\r' && *mps_skip_blanks(first_end) != '\n';
    MPS_TRY(find_lines(source));
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (mps_starts_with(buffer, byte_order_mark))
        source->cursor = buffer + strlen(byte_order_mark);
    return MPS_SUCCESS;
}

void mps_source_close(mps_source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}

MPS_INLINE mps_status advance(mps_source *source, bool skips_comments) {
    for (const char *text = source->cursor;;) {
        source->line++;
        if (++text == source->end) {
            MPS_TRY(read_block(source));
            MPS_TRY(find_lines(source));
            text = source->cursor;
        }
        if (!text) {
            source->line--;
            return MPS_SUCCESS;
        }
        text = mps_skip_blanks(text);
        if (*text == '%' && skips_comments)
            text = rawmemchr(text, '\n');
        if (*text != '\n') {
            source->cursor = text;
            return MPS_SUCCESS;
        }
    }
}

mps_status mps_source_next_word(mps_source *source) {
    return advance(source, false);
}

mps_status mps_source_next_line(mps_source *source) {
    return advance(source, true);
}
