/* Three ways to multiply an ensemble with cuSPARSE: a loop over members, one block-diagonal matrix,
 * and a strided batch. Each has 32-bit indices and takes the better of two algorithms. */
#include "cuda/stream.cuh"
#include "product/peer.h"
#include "reference.h"
#include <cusparse.h>

enum {
    ALGORITHMS = 2,
    ALIGNMENT = 16,
    /* Past this many members a loop is bound by its launches, and only costs the benchmark time. */
    LONGEST_LOOP = 256,
    LARGEST_BATCH = 65535,
    BLOCK_THREADS = 256
};

typedef enum {
    LOOP,
    DIAGONAL,
    BATCH
} method;

typedef struct {
    method how;
    bool is_spmv; /* or else SpMM, which several columns and batches need */
    cudaDataType type;
    cusparseOperation_t op;
    const void *one, *zero;
    int32_t *offsets, *columns;
    void *buffer;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x_vector, y_vector;
    cusparseDnMatDescr_t x_block, y_block;
} plan;

static const cusparseSpMVAlg_t spmv_algorithms[] = {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2};
static const cusparseSpMMAlg_t spmm_algorithms[] = {CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG1};

static void require(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS)
        bench_fail("cuSPARSE failed: %s", cusparseGetErrorString(status));
}

/* A handle is slow to make, so one serves the whole run. */
static cusparseHandle_t handle_for(const mps_context *context) {
    static cusparseHandle_t handle;
    if (!handle) {
        require(cusparseCreate(&handle));
        require(cusparseSetStream(handle, bench_stream_of(context)));
    }
    return handle;
}

/* to[i] = from[i mod period] + (i div period) shift */
template <typename Index>
static __global__ void repeat_kernel(int32_t *to, int64_t count, const Index *from, int64_t period,
                                     int64_t shift) {
    const int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        to[i] = (int32_t)(from[i % period] + i / period * shift);
}

template <typename Index>
static int32_t *repeat(mps_context *context, int64_t count, const Index *from, int64_t period,
                       int64_t shift) {
    int32_t *to = (int32_t *)bench_allocate(context, MPS_SPACE_DEVICE, count, sizeof *to);
    repeat_kernel<<<(unsigned)(count / BLOCK_THREADS + 1), BLOCK_THREADS, 0,
                    bench_stream_of(context)>>>(to, count, from, period, shift);
    bench_launched();
    return to;
}

/* The copies of the pattern along the diagonal of cuSPARSE's matrix. */
static int64_t blocks_of(const product_operands *job, const plan *p) {
    return p->how == DIAGONAL ? job->values.extent[1] : 1;
}

static void describe_matrix(const product_operands *job, plan *p) {
    const mps_csr *csr = &job->csr;
    const int64_t members = job->values.extent[1], blocks = blocks_of(job, p);
    p->offsets =
        repeat(job->context, blocks * csr->rows + 1, csr->row_offsets, csr->rows, csr->entries);
    /* A batch can share its row offsets, but not its column indices. */
    p->columns = repeat(job->context, (p->how == LOOP ? 1 : members) * csr->entries,
                        csr->column_indices, csr->entries, p->how == DIAGONAL ? csr->columns : 0);
    require(cusparseCreateCsr(&p->matrix, blocks * csr->rows, blocks * csr->columns,
                              blocks * csr->entries, p->offsets, p->columns, job->values.data,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                              p->type));
    if (p->how == BATCH)
        require(cusparseCsrSetStridedBatch(p->matrix, (int)members, 0, csr->entries));
}

static void describe_operand(const product_operands *job, const plan *p, const mps_view *view,
                             cusparseDnVecDescr_t *vector, cusparseDnMatDescr_t *block) {
    const int64_t rows = blocks_of(job, p) * view->extent[MPS_ROWS];
    const int64_t columns = view->extent[MPS_COLUMNS];
    if (p->is_spmv) {
        require(cusparseCreateDnVec(vector, rows, view->data, p->type));
        return;
    }
    /* One column is in both orders, and each algorithm has the one that it prefers. */
    const bool by_rows = columns > 1 || spmm_algorithms[job->variant] == CUSPARSE_SPMM_CSR_ALG2;
    require(cusparseCreateDnMat(block, rows, columns, by_rows ? columns : rows, view->data, p->type,
                                by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    if (p->how == BATCH)
        require(
            cusparseDnMatSetStridedBatch(*block, (int)view->extent[MPS_MEMBERS], rows * columns));
}

/* Sizing, preprocessing and multiplying take the same arguments but for the last. */
template <typename Spmv, typename Spmm, typename Last>
static cusparseStatus_t call(const product_operands *job, Spmv spmv, Spmm spmm, Last last) {
    const plan *p = (const plan *)job->state;
    const cusparseHandle_t handle = handle_for(job->context);
    if (p->is_spmv)
        return spmv(handle, p->op, p->one, p->matrix, p->x_vector, p->zero, p->y_vector, p->type,
                    spmv_algorithms[job->variant], last);
    return spmm(handle, p->op, CUSPARSE_OPERATION_NON_TRANSPOSE, p->one, p->matrix, p->x_block,
                p->zero, p->y_block, p->type, spmm_algorithms[job->variant], last);
}

/* cuSPARSE faults on some arrays that do not start on 16 bytes, and each member's must. */
static bool members_are_aligned(const product_operands *job) {
    const int64_t members = job->values.extent[1];
    return job->csr.entries * sizeof(int32_t) % ALIGNMENT == 0 &&
           bench_bytes_of(&job->x) / members % ALIGNMENT == 0 &&
           bench_bytes_of(&job->y) / members % ALIGNMENT == 0;
}

static bool fits(const product_operands *job, method how) {
    const mps_csr *csr = &job->csr;
    const int64_t members = job->values.extent[1];
    if (csr->entries == 0 || job->op == MPS_OP_CONJUGATE)
        return false;
    if (how != DIAGONAL && members > 1 && !members_are_aligned(job))
        return false;
    if (how == LOOP)
        return members <= LONGEST_LOOP;
    return members > 1 && (how == DIAGONAL || members <= LARGEST_BATCH) &&
           members * max(csr->entries, max(csr->rows, csr->columns)) < INT32_MAX;
}

static plan *create_plan(const product_operands *job, method how) {
    static const cudaDataType types[] = {CUDA_R_64F, CUDA_R_32F, CUDA_C_64F, CUDA_C_32F};
    static const mps_complex128 one = {1, 0}, zero = {0, 0};
    static const mps_complex64 single_one = {1, 0};
    const mps_dtype dtype = job->values.dtype;
    plan *p = (plan *)bench_allocate(job->context, MPS_SPACE_HOST, 1, sizeof *p);
    *p = plan{.how = how,
              .is_spmv = how != BATCH && job->x.extent[MPS_COLUMNS] == 1,
              .type = types[dtype],
              .op = CUSPARSE_OPERATION_NON_TRANSPOSE,
              .one = bench_is_single(dtype) ? (const void *)&single_one : &one,
              .zero = &zero};
    if (job->op != MPS_OP_NONE)
        p->op = job->op == MPS_OP_ADJOINT && bench_is_complex(dtype)
                    ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
                    : CUSPARSE_OPERATION_TRANSPOSE;
    return p;
}

/* cuSPARSE refuses some mixes of algorithm, op and batch; those variants drop out. */
template <method how> static bool prepare(product_operands *job) {
    job->state = NULL;
    if (!fits(job, how))
        return false;
    plan *p = create_plan(job, how);
    job->state = p;
    describe_matrix(job, p);
    describe_operand(job, p, &job->x, &p->x_vector, &p->x_block);
    describe_operand(job, p, &job->y, &p->y_vector, &p->y_block);
    /* Some algorithms scale the old y by a beta of zero, which would keep its NaN. */
    cudaMemsetAsync(job->y.data, 0, (size_t)bench_bytes_of(&job->y), bench_stream_of(job->context));
    size_t bytes = 0;
    if (call(job, cusparseSpMV_bufferSize, cusparseSpMM_bufferSize, &bytes))
        return false;
    p->buffer = bench_allocate(job->context, MPS_SPACE_DEVICE, (int64_t)bytes + 1, 1);
    if (how != BATCH && call(job, cusparseSpMV_preprocess, cusparseSpMM_preprocess, p->buffer))
        return false;
    return call(job, cusparseSpMV, cusparseSpMM, p->buffer) == CUSPARSE_STATUS_SUCCESS;
}

static void *member_of(const mps_view *view, int64_t member) {
    const int64_t members = view->extent[view->rank - 1];
    return (char *)view->data + bench_bytes_of(view) / members * member;
}

/* The members share a pattern, and so its preprocessing. */
static void point_at(const product_operands *job, const plan *p, int64_t member) {
    require(cusparseSpMatSetValues(p->matrix, member_of(&job->values, member)));
    void *x = member_of(&job->x, member), *y = member_of(&job->y, member);
    require(p->is_spmv ? cusparseDnVecSetValues(p->x_vector, x)
                       : cusparseDnMatSetValues(p->x_block, x));
    require(p->is_spmv ? cusparseDnVecSetValues(p->y_vector, y)
                       : cusparseDnMatSetValues(p->y_block, y));
}

static mps_status multiply(void *state) {
    const product_operands *job = (const product_operands *)state;
    const plan *p = (const plan *)job->state;
    for (int64_t member = 0; member < (p->how == LOOP ? job->values.extent[1] : 1); member++) {
        if (p->how == LOOP)
            point_at(job, p, member);
        require(call(job, cusparseSpMV, cusparseSpMM, p->buffer));
    }
    return MPS_SUCCESS;
}

static void release(product_operands *job) {
    plan *p = (plan *)job->state;
    if (!p)
        return;
    require(cusparseDestroySpMat(p->matrix));
    require(p->is_spmv ? cusparseDestroyDnVec(p->x_vector) : cusparseDestroyDnMat(p->x_block));
    require(p->is_spmv ? cusparseDestroyDnVec(p->y_vector) : cusparseDestroyDnMat(p->y_block));
    mps_memory_free(job->context, p->buffer);
    mps_memory_free(job->context, p->columns);
    mps_memory_free(job->context, p->offsets);
    mps_memory_free(job->context, p);
}

const product_peer product_cusparse_loop = {"cuSPARSE loop", true,     ALGORITHMS,
                                            prepare<LOOP>,   multiply, release};
const product_peer product_cusparse_diagonal = {"cuSPARSE block",  true,     ALGORITHMS,
                                                prepare<DIAGONAL>, multiply, release};
const product_peer product_cusparse_batch = {"cuSPARSE batch", true,     ALGORITHMS,
                                             prepare<BATCH>,   multiply, release};
