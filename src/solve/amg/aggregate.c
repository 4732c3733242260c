/* Groups nodes into aggregates, greedily: a root with all of its strong neighbours, and then the
 * nodes left over. The result does not depend on the thread count. */
#include "exec/launch.h"
#include "solve/amg/coarsening.h"
#include <math.h>
#include <string.h>

/* A node whose weights add up to less than this is so dominant that it needs no coarse grid. */
#define LEAST_TOTAL_WEIGHT 0.2F

enum {
    FREE = -1,
    LEFT_OUT = -2,
    MOST_RIVALS = 15
};

typedef struct {
    mps_couplings nodes;
    mps_aggregates *made;
} aggregation;

/* Adds the blocks of a node's rows to the graph of nodes, from `end` on, and returns the new end.
 * `where` holds the latest entry made for each node. */
static int64_t merge_rows(const mps_couplings *rows, int64_t node, int64_t end, int32_t *where,
                          int32_t *columns, float *weights) {
    const int64_t begin = end;
    const int64_t *offsets = rows->csr.row_offsets + node * rows->block_size;
    for (int64_t entry = offsets[0]; entry < offsets[rows->block_size]; entry++) {
        const int32_t other = rows->csr.column_indices[entry] / rows->block_size;
        if (other == node)
            continue;
        if (where[other] < begin) {
            where[other] = (int32_t)end;
            columns[end] = other;
            weights[end++] = 0;
        }
        weights[where[other]] += rows->weights[entry] * rows->weights[entry];
    }
    for (int64_t entry = begin; entry < end; entry++)
        weights[entry] = sqrtf(weights[entry]);
    return end;
}

/* The couplings of nodes, weighted by the Frobenius norms of their blocks. Rows come unsorted. */
static mps_status merge_blocks(mps_context *context, const mps_couplings *rows,
                               mps_couplings *nodes) {
    const int64_t count = rows->csr.rows / rows->block_size;
    int64_t *offsets = NULL;
    int32_t *columns = NULL;
    int32_t *where = NULL;
    float *weights = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, count + 1, &offsets));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, rows->csr.entries, &columns));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, rows->csr.entries, &weights));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, count, &where));
    memset(where, -1, (size_t)count * sizeof *where);
    offsets[0] = 0;
    for (int64_t node = 0; node < count; node++)
        offsets[node + 1] = merge_rows(rows, node, offsets[node], where, columns, weights);
    nodes->csr = (mps_csr){count, count, offsets[count], offsets, columns};
    nodes->weights = weights;
    return MPS_SUCCESS;
}

static void weigh_nodes(const void *args, int part, int parts) {
    const aggregation *job = args;
    const mps_csr *csr = &job->nodes.csr;
    const int64_t end = mps_part_begin(csr->rows, parts, part + 1);
    for (int64_t node = mps_part_begin(csr->rows, parts, part); node < end; node++) {
        float strongest = 0;
        float total = 0;
        for (int64_t entry = csr->row_offsets[node]; entry < csr->row_offsets[node + 1]; entry++) {
            const float weight = job->nodes.weights[entry];
            strongest = weight > strongest ? weight : strongest;
            total += weight > 0 ? weight : 0;
        }
        job->made->strongest[node] = strongest;
        job->made->of_node[node] = total < LEAST_TOTAL_WEIGHT ? LEFT_OUT : FREE;
    }
}

/* Measured against both nodes' strongest, so that no aggregate grows across a jump. */
static bool is_strong(const aggregation *job, int64_t node, int64_t entry) {
    const int32_t other = job->nodes.csr.column_indices[entry];
    const double weight = job->nodes.weights[entry];
    const double share = job->nodes.strength;
    return weight > 0 && job->made->of_node[other] != LEFT_OUT &&
           weight * weight >=
               share * share * job->made->strongest[node] * job->made->strongest[other];
}

/* Whether a node has strong neighbours, all of them free. */
static bool is_root(const aggregation *job, int64_t node) {
    const mps_csr *csr = &job->nodes.csr;
    bool has_neighbour = false;
    for (int64_t entry = csr->row_offsets[node]; entry < csr->row_offsets[node + 1]; entry++)
        if (is_strong(job, node, entry)) {
            if (job->made->of_node[csr->column_indices[entry]] != FREE)
                return false;
            has_neighbour = true;
        }
    return has_neighbour;
}

static void found_aggregate(const aggregation *job, int64_t root) {
    const mps_csr *csr = &job->nodes.csr;
    const int32_t aggregate = (int32_t)job->made->count++;
    job->made->of_node[root] = aggregate;
    for (int64_t entry = csr->row_offsets[root]; entry < csr->row_offsets[root + 1]; entry++)
        if (is_strong(job, root, entry) && job->made->of_node[csr->column_indices[entry]] == FREE)
            job->made->of_node[csr->column_indices[entry]] = aggregate;
}

/* The aggregate to which a node is coupled most in all, or FREE. It weighs only so many. */
static int32_t nearest_aggregate(const aggregation *job, int64_t node) {
    const mps_csr *csr = &job->nodes.csr;
    int32_t rivals[MOST_RIVALS + 1] = {FREE};
    float totals[MOST_RIVALS + 1] = {0};
    int count = 1;
    int best = 0;
    for (int64_t entry = csr->row_offsets[node]; entry < csr->row_offsets[node + 1]; entry++) {
        const int32_t aggregate = job->made->of_node[csr->column_indices[entry]];
        if (aggregate < 0)
            continue;
        int rival = 1;
        while (rival < count && rivals[rival] != aggregate)
            rival++;
        if (rival > MOST_RIVALS)
            continue;
        count += rival == count;
        rivals[rival] = aggregate;
        totals[rival] += job->nodes.weights[entry] > 0 ? job->nodes.weights[entry] : 0;
        best = totals[rival] > totals[best] ? rival : best;
    }
    return rivals[best];
}

mps_status mps_aggregate(mps_context *context, const mps_couplings *couplings,
                         mps_aggregates *aggregates) {
    aggregation job = {*couplings, aggregates};
    const int64_t nodes = couplings->csr.rows / couplings->block_size;
    int32_t *joins = NULL;
    aggregates->count = 0;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, nodes, &aggregates->of_node));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, nodes, &aggregates->strongest));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, nodes, &joins));
    if (couplings->block_size > 1)
        MPS_TRY(merge_blocks(context, couplings, &job.nodes));
    mps_host_launch(context, "weigh nodes",
                    mps_host_parts(context, job.nodes.csr.entries * (int64_t)sizeof(float)),
                    weigh_nodes, &job);
    int32_t *of_node = aggregates->of_node;
    for (int64_t node = 0; node < nodes; node++)
        if (of_node[node] == FREE && is_root(&job, node))
            found_aggregate(&job, node);
    /* All choose before any joins, or aggregates would grow tails. */
    for (int64_t node = 0; node < nodes; node++)
        joins[node] = of_node[node] == FREE ? nearest_aggregate(&job, node) : of_node[node];
    memcpy(of_node, joins, (size_t)nodes * sizeof *joins);
    for (int64_t node = 0; node < nodes; node++) {
        if (of_node[node] == FREE)
            of_node[node] = nearest_aggregate(&job, node);
        if (of_node[node] == FREE)
            found_aggregate(&job, node);
    }
    return MPS_SUCCESS;
}
