/* The table of time and memory by label. The ledger's lock guards it, since any thread may free. */
#include "exec/profile.h"
#include "exec/backend.h"
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LABELS = 1000
};

typedef struct {
    char label[MPS_LABEL_BYTES];
    mps_profile_entry entry;
} row;

struct mps_profile {
    int count;
    row rows[MAX_LABELS + 1]; /* the last is for labels past the limit */
};

static row *find_row(mps_profile *profile, const char *label) {
    for (int k = 0; k < profile->count; k++)
        if (strncmp(profile->rows[k].label, label, MPS_LABEL_BYTES - 1) == 0)
            return &profile->rows[k];
    return NULL;
}

static mps_profile_entry *entry_for(mps_profile *profile, const char *label) {
    static const char others[] = "(other labels)";
    row *found = find_row(profile, label);
    if (!found && profile->count >= MAX_LABELS) {
        label = others;
        found = find_row(profile, label);
    }
    if (!found) {
        found = &profile->rows[profile->count++];
        *found = (row){0};
        snprintf(found->label, sizeof found->label, "%s", label);
    }
    return &found->entry;
}

double mps_launch_begin(mps_context *context, const char *label) {
    (void)label;
    double start = 0;
    if (context->ledger.profile) {
        context->backend->fence(context); /* a device's fault lasts, so the end reports it */
        start = omp_get_wtime();
    }
#ifdef MPS_HAVE_CUDA
    mps_nvtx_push(label);
#endif
    return start;
}

mps_status mps_launch_end(mps_context *context, const char *label, double start,
                          mps_status status) {
#ifdef MPS_HAVE_CUDA
    mps_nvtx_pop();
#endif
    if (!context->ledger.profile || status != MPS_SUCCESS)
        return status;
    MPS_TRY(context->backend->fence(context));
    const double seconds = omp_get_wtime() - start;
    pthread_mutex_lock(&context->ledger.lock);
    mps_profile_entry *entry = entry_for(context->ledger.profile, label);
    entry->launches++;
    entry->seconds += seconds;
    pthread_mutex_unlock(&context->ledger.lock);
    return MPS_SUCCESS;
}

void mps_profile_count_bytes(mps_ledger *ledger, const char *label, int64_t bytes) {
    if (!ledger->profile)
        return;
    mps_profile_entry *entry = entry_for(ledger->profile, label);
    entry->bytes += bytes;
    entry->peak_bytes = mps_max(entry->peak_bytes, entry->bytes);
}

static void replace_table(mps_context *context, mps_profile *profile) {
    mps_ledger *ledger = &context->ledger;
    pthread_mutex_lock(&ledger->lock);
    mps_profile *old = ledger->profile;
    ledger->profile = profile;
    for (int bucket = 0; profile && bucket < MPS_LEDGER_BUCKETS; bucket++)
        for (const mps_allocation *block = ledger->buckets[bucket]; block; block = block->next)
            mps_profile_count_bytes(ledger, block->label, (int64_t)block->bytes);
    pthread_mutex_unlock(&ledger->lock);
    if (old)
        ledger->allocator.release(ledger->allocator.state, MPS_SPACE_HOST, old, sizeof *old);
}

mps_status mps_profile_start(mps_context *context) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    const mps_allocator *allocator = &context->ledger.allocator;
    mps_profile *profile = allocator->allocate(allocator->state, MPS_SPACE_HOST, sizeof *profile);
    if (!profile)
        return MPS_FAIL(context, MPS_ERROR_MEMORY, "out of host memory for the profile");
    profile->count = 0;
    replace_table(context, profile);
    return MPS_SUCCESS;
}

void mps_profile_stop(mps_context *context) {
    if (context)
        replace_table(context, NULL);
}

mps_profile_entry mps_profile_find(mps_context *context, const char *label) {
    mps_profile_entry entry = {0};
    if (!context || !label || !context->ledger.profile)
        return entry;
    pthread_mutex_lock(&context->ledger.lock);
    const row *found = find_row(context->ledger.profile, label);
    if (found)
        entry = found->entry;
    pthread_mutex_unlock(&context->ledger.lock);
    return entry;
}

static int by_falling_time(const void *a, const void *b) {
    const double gap = ((const row *)b)->entry.seconds - ((const row *)a)->entry.seconds;
    return (gap > 0) - (gap < 0);
}

static int by_falling_peak(const void *a, const void *b) {
    const int64_t gap = ((const row *)b)->entry.peak_bytes - ((const row *)a)->entry.peak_bytes;
    return (gap > 0) - (gap < 0);
}

static void print_tables(mps_profile *profile, FILE *stream) {
    const row *end = profile->rows + profile->count;
    qsort(profile->rows, (size_t)profile->count, sizeof(row), by_falling_time);
    fprintf(stream, "%14s %14s %14s  %s\n", "total ms", "launches", "mean us", "kernel");
    for (const row *r = profile->rows; r < end; r++)
        if (r->entry.launches > 0)
            fprintf(stream, "%14.3f %14" PRId64 " %14.1f  %s\n", 1e3 * r->entry.seconds,
                    r->entry.launches, 1e6 * r->entry.seconds / (double)r->entry.launches,
                    r->label);
    qsort(profile->rows, (size_t)profile->count, sizeof(row), by_falling_peak);
    fprintf(stream, "\n%14s %14s  %s\n", "peak bytes", "bytes now", "memory");
    for (const row *r = profile->rows; r < end && r->entry.peak_bytes > 0; r++)
        fprintf(stream, "%14" PRId64 " %14" PRId64 "  %s\n", r->entry.peak_bytes, r->entry.bytes,
                r->label);
    fputc('\n', stream);
}

void mps_profile_print(mps_context *context, FILE *stream) {
    static const char *const spaces[MPS_SPACES] = {"", "host", "device", "pinned"};
    if (!context || !stream)
        return;
    mps_ledger *ledger = &context->ledger;
    pthread_mutex_lock(&ledger->lock);
    if (ledger->profile)
        print_tables(ledger->profile, stream);
    fprintf(stream, "%14s %14s  %s\n", "bytes", "space", "still alive");
    for (int bucket = 0; bucket < MPS_LEDGER_BUCKETS; bucket++)
        for (const mps_allocation *block = ledger->buckets[bucket]; block; block = block->next)
            fprintf(stream, "%14zu %14s  %s\n", block->bytes, spaces[block->space], block->label);
    pthread_mutex_unlock(&ledger->lock);
}
