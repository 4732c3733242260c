/* Buffered output that replaces a file atomically, or else writes to a pipe or device in place. */
#include "io/sink.h"
#include "io/source.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 256 << 10, /* makes the system calls cheap, and stays in the L2 cache */
    MAX_LINKS = 40,          /* as in Linux */
    MAX_NAME_TRIES = 100
};

/* Replaces the last part of a path, or all of it if `name` is absolute. */
static bool replace_name(char path[PATH_MAX], const char *name) {
    const char *slash = strrchr(path, '/');
    const int kept = slash && *name != '/' ? (int)(slash + 1 - path) : 0;
    errno = ENAMETOOLONG;
    return snprintf(path + kept, (size_t)(PATH_MAX - kept), "%s", name) < PATH_MAX - kept;
}

/* The descriptor that a link such as /dev/fd/1 stands for, or -1. */
static int descriptor_named(const char link[PATH_MAX]) {
    char folder[PATH_MAX];
    memcpy(folder, link, PATH_MAX);
    struct stat found;
    struct stat own;
    if (!replace_name(folder, ".") || stat(folder, &found) != 0 ||
        stat("/proc/self/fd", &own) != 0 || found.st_dev != own.st_dev ||
        found.st_ino != own.st_ino)
        return -1;
    return (int)strtol(basename(link), NULL, 10);
}

/* `old` describes the file to be replaced, if there is one. */
static int open_temporary(mps_sink *sink, const struct stat *old) {
    const mode_t mode = old ? old->st_mode & ACCESSPERMS : DEFFILEMODE;
    int descriptor = -1;
    errno = EEXIST;
    for (int attempt = 0; descriptor < 0 && errno == EEXIST && attempt < MAX_NAME_TRIES;
         attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".mpsparse-%d-%d.tmp", (int)gettid(), attempt);
        memcpy(sink->temporary, sink->target, PATH_MAX);
        if (replace_name(sink->temporary, name))
            descriptor = open(sink->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    /* Only root can give a file away, and some file systems have no owners or modes at all. */
    if (descriptor >= 0 && old) {
        if (fchown(descriptor, old->st_uid, old->st_gid) != 0)
            (void)!fchown(descriptor, (uid_t)-1, old->st_gid);
        fchmod(descriptor, mode);
    }
    return descriptor;
}

/* Follows links one at a time, since the last may dangle or may name one of our descriptors. */
static int open_target(mps_sink *sink) {
    if (!replace_name(sink->target, sink->path))
        return -1;
    for (int links = 0; links < MAX_LINKS; links++) {
        struct stat facts;
        if (lstat(sink->target, &facts) != 0)
            return errno == ENOENT && *sink->target ? open_temporary(sink, NULL) : -1;
        if (S_ISREG(facts.st_mode))
            return eaccess(sink->target, W_OK) == 0 ? open_temporary(sink, &facts) : -1;
        if (!S_ISLNK(facts.st_mode))
            return open(sink->target, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        const int own = descriptor_named(sink->target);
        if (own >= 0) /* a duplicate shares the offset, as a redirected stdout needs */
            return fcntl(own, F_DUPFD_CLOEXEC, 0);
        char next[PATH_MAX] = "";
        if (readlink(sink->target, next, sizeof next - 1) < 0 || !replace_name(sink->target, next))
            return -1;
    }
    errno = ELOOP;
    return -1;
}

static void note_failure(mps_sink *sink, bool failed) {
    if (failed && !sink->cause)
        sink->cause = errno;
}

static mps_status release(mps_sink *sink) {
    mps_memory_free(sink->context, sink->buffer);
    if (!sink->cause)
        return MPS_SUCCESS;
    errno = sink->cause;
    mps_set_error(sink->context, "%s: cannot write: %m", mps_path_tail(sink->path));
    errno = sink->cause;
    return MPS_ERROR_FILE;
}

mps_status mps_sink_open(mps_context *context, const char *path, mps_sink *sink) {
    *sink = (mps_sink){.context = context, .path = path};
    MPS_TRY(MPS_ALLOCATE(context, "file buffer", MPS_SPACE_HOST, BLOCK_BYTES + MPS_SINK_LINE,
                         &sink->buffer));
    sink->cursor = sink->buffer;
    sink->descriptor = open_target(sink);
    note_failure(sink, sink->descriptor < 0);
    return sink->cause ? release(sink) : MPS_SUCCESS;
}

static void flush(mps_sink *sink) {
    for (const char *text = sink->buffer; text < sink->cursor && !sink->cause;) {
        const ssize_t count = write(sink->descriptor, text, (size_t)(sink->cursor - text));
        note_failure(sink, count < 0 && errno != EINTR);
        text += mps_max(count, 0);
    }
    sink->cursor = sink->buffer;
}

void mps_sink_commit(mps_sink *sink, char *end) {
    sink->cursor = end;
    if (end - sink->buffer >= BLOCK_BYTES)
        flush(sink);
}

mps_status mps_sink_close(mps_sink *sink) {
    const bool replaces = *sink->temporary;
    flush(sink);
    if (replaces && !sink->cause) /* or a crash could leave the new name on unwritten blocks */
        note_failure(sink, fsync(sink->descriptor) != 0 && errno != EINVAL);
    note_failure(sink, close(sink->descriptor) != 0);
    if (replaces && !sink->cause)
        note_failure(sink, rename(sink->temporary, sink->target) != 0);
    if (replaces && sink->cause)
        unlink(sink->temporary);
    return release(sink);
}
