/* A file being written. A regular file is written beside its place and renamed into it, so that
 * the path holds the old file or the whole new one at every moment. */
#ifndef MPS_IO_SINK_H
#define MPS_IO_SINK_H

#include "exec/context.h"
#include <limits.h>

enum {
    MPS_SINK_LINE = 128 /* the bytes that may be written at the cursor between two commits */
};

typedef struct mps_sink {
    mps_context *context;
    const char *path;
    int descriptor;
    int cause; /* the first errno; later output is dropped */
    char *buffer, *cursor;
    char target[PATH_MAX];    /* the path with its links followed */
    char temporary[PATH_MAX]; /* empty when writing in place */
} mps_sink;

/* After a success, call mps_sink_close. Both set errno along with MPS_ERROR_FILE. */
mps_status mps_sink_open(mps_context *context, const char *path, mps_sink *sink);
mps_status mps_sink_close(mps_sink *sink);

/* Takes the text from the cursor up to `end`. */
void mps_sink_commit(mps_sink *sink, char *end);

#endif
