/* The symbolic phase of a sparse product: row i of A B is the union of the rows of B that row i of
 * A names. Each thread forms unions in a bitmap, once to count them and once to list them. */
#include "crs/pattern.h"
#include "crs/spgemm.h"
#include "exec/launch.h"
#include <string.h>

enum {
    WORD_BITS = 64,
    /* Threads take turns at this many rows. Fewer even out the work; more share fewer lines. */
    ROWS_IN_TURN = 16
};

typedef struct {
    const mps_csr *a, *b;
    int64_t words;  /* of a bitmap, and of the list of those in use */
    uint64_t *bits; /* a bitmap for each thread, all zeros between rows */
    int64_t *used;  /* a list for each thread */
    mps_csr_draft draft;
} union_job;

/* Marks the columns of a row of the product. Returns how many words it has listed in `used`. */
static int64_t mark_row(const union_job *job, int64_t row, uint64_t *restrict bits,
                        int64_t *restrict used) {
    const mps_csr a = *job->a;
    const mps_csr b = *job->b;
    int64_t count = 0;
    for (int64_t item = a.row_offsets[row]; item < a.row_offsets[row + 1]; item++) {
        const int64_t *span = &b.row_offsets[a.column_indices[item]];
        for (int64_t entry = span[0]; entry < span[1]; entry++) {
            const uint32_t column = (uint32_t)b.column_indices[entry];
            const uint64_t word = bits[column / WORD_BITS];
            if (!word)
                used[count++] = column / WORD_BITS;
            bits[column / WORD_BITS] = word | UINT64_C(1) << column % WORD_BITS;
        }
    }
    return count;
}

static void unite_row(const union_job *job, int64_t row, uint64_t *bits, int64_t *used) {
    const int64_t words = mark_row(job, row, bits, used);
    int32_t *columns = job->draft.columns ? job->draft.columns + job->draft.offsets[row] : NULL;
    if (columns)
        mps_sort_keys(used, words);
    int64_t length = 0;
    for (int64_t k = 0; k < words; k++) {
        uint64_t word = bits[used[k]];
        bits[used[k]] = 0;
        length += __builtin_popcountll(word);
        for (; columns && word; word &= word - 1)
            *columns++ = (int32_t)(used[k] * WORD_BITS + __builtin_ctzll(word));
    }
    if (!columns)
        job->draft.offsets[row + 1] = length;
}

static void unite_rows(const void *args, int part, int parts) {
    const union_job *job = args;
    uint64_t *bits = job->bits + part * job->words;
    memset(bits, 0, (size_t)job->words * sizeof *bits);
    for (int64_t first = (int64_t)part * ROWS_IN_TURN; first < job->a->rows;
         first += (int64_t)parts * ROWS_IN_TURN)
        for (int64_t row = first; row < mps_min(first + ROWS_IN_TURN, job->a->rows); row++)
            unite_row(job, row, bits, job->used + part * job->words);
}

static mps_status check_entries(mps_context *context, int64_t entries) {
    if (entries <= MPS_MAX_COUNT)
        return MPS_SUCCESS;
    return MPS_FAIL(context, MPS_ERROR_LIMIT, "the product has more than %d entries",
                    MPS_MAX_COUNT);
}

mps_status mps_csr_count_and_list(mps_context *context, int parts, mps_host_body *body,
                                  const void *job, mps_csr_draft *draft, mps_csr *csr) {
    MPS_TRY(MPS_ALLOCATE(context, "row offsets", MPS_SPACE_HOST, csr->rows + 1, &draft->offsets));
    csr->row_offsets = draft->offsets;
    mps_host_launch(context, "count pattern", parts, body, job);
    draft->offsets[0] = 0;
    for (int64_t row = 0; row < csr->rows; row++)
        draft->offsets[row + 1] += draft->offsets[row];
    csr->entries = draft->offsets[csr->rows];
    MPS_TRY(check_entries(context, csr->entries));
    MPS_TRY(MPS_ALLOCATE(context, "column indices", MPS_SPACE_HOST, csr->entries, &draft->columns));
    csr->column_indices = draft->columns;
    if (csr->entries > 0)
        mps_host_launch(context, "list pattern", parts, body, job);
    return MPS_SUCCESS;
}

/* Counts the multiplications. The longest row in each union bounds the entries from below. */
static mps_status count_steps(mps_context *context, const mps_csr *a, const mps_csr *b,
                              int64_t *steps) {
    int64_t sum = 0;
    int64_t entries = 0;
    for (int64_t row = 0; row < a->rows; row++) {
        int64_t longest = 0;
        for (int64_t item = a->row_offsets[row]; item < a->row_offsets[row + 1]; item++) {
            const int64_t *span = &b->row_offsets[a->column_indices[item]];
            longest = mps_max(longest, span[1] - span[0]);
            sum += span[1] - span[0];
        }
        entries += longest;
    }
    *steps = sum;
    return check_entries(context, entries);
}

static mps_status unite(mps_context *context, union_job *job, int64_t steps, mps_csr *product) {
    const int parts = mps_host_parts(context, mps_min(steps, INT32_MAX) * (int64_t)sizeof(int64_t));
    job->words = mps_round_up(mps_ceil_div(product->columns, WORD_BITS), MPS_CACHE_LINE);
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, parts * job->words, &job->bits));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, parts * job->words, &job->used));
    return mps_csr_count_and_list(context, parts, unite_rows, job, &job->draft, product);
}

mps_status mps_csr_multiply(mps_context *context, const mps_csr *a, const mps_csr *b,
                            int64_t most_steps, mps_graph **product) {
    int64_t steps = 0;
    MPS_TRY(count_steps(context, a, b, &steps));
    if (steps > most_steps)
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "the product takes %" PRId64 " multiplications; the limit is %" PRId64,
                        steps, most_steps);
    union_job job = {.a = a, .b = b};
    mps_csr csr = {.rows = a->rows, .columns = b->columns};
    const mps_status status = MPS_IN_WORKSPACE(context, unite(context, &job, steps, &csr));
    if (status == MPS_SUCCESS)
        return mps_graph_adopt(context, csr, product);
    mps_csr_free(context, &csr);
    return status;
}

static mps_status plan_partial(mps_spgemm *plan, int64_t most_steps) {
    mps_context *context = plan->context;
    const mps_csr *middle = &plan->middle->host;
    if (plan->left)
        return mps_csr_multiply(context, &plan->left->host, middle, most_steps, &plan->partial);
    mps_csr left;
    int32_t *origin = NULL;
    MPS_TRY(mps_csr_transpose(context, &plan->right->host, &left, &origin));
    mps_memory_free(context, origin);
    const mps_status status = mps_csr_multiply(context, &left, middle, most_steps, &plan->partial);
    mps_csr_free(context, &left);
    return status;
}

mps_status mps_spgemm_plan(mps_graph *left, mps_graph *middle, mps_graph *right, int64_t most_steps,
                           mps_spgemm **plan) {
    mps_context *context = right->context;
    mps_spgemm *made = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "product plan", MPS_SPACE_HOST, 1, &made));
    *made = (mps_spgemm){.context = context,
                         .left = mps_graph_retain(left),
                         .middle = mps_graph_retain(middle),
                         .right = mps_graph_retain(right)};
    mps_status status = middle ? plan_partial(made, most_steps) : MPS_SUCCESS;
    if (status == MPS_SUCCESS)
        status = mps_csr_multiply(context, &(middle ? made->partial : left)->host, &right->host,
                                  most_steps, &made->result);
    if (status != MPS_SUCCESS)
        mps_spgemm_destroy(made);
    *plan = status == MPS_SUCCESS ? made : NULL;
    return status;
}

void mps_spgemm_destroy(mps_spgemm *plan) {
    if (!plan)
        return;
    mps_graph *graphs[] = {plan->left, plan->middle, plan->right, plan->partial, plan->result};
    for (size_t k = 0; k < sizeof graphs / sizeof(mps_graph *); k++)
        mps_graph_destroy(graphs[k]);
    mps_memory_free(plan->context, plan);
}
