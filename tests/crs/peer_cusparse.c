/* The reference product by cuSPARSE. */
#include "peers.h"
#include <cusparse.h>
#include <stdlib.h>

#define CUSPARSE(call) REQUIRE((call) == CUSPARSE_STATUS_SUCCESS)

static void *upload(const void *data, int64_t count, size_t size) {
    void *block = NULL;
    OK(mps_memory_allocate(context, "cuSPARSE", MPS_SPACE_DEVICE, count, size, &block));
    OK(mps_memory_copy(context, block, MPS_SPACE_DEVICE, data, MPS_SPACE_HOST,
                       (size_t)count * size));
    return block;
}

typedef struct {
    int64_t rows, columns, entries;
    void *offsets, *indices, *values;
} device_csr;

static device_csr upload_block_diagonal(const ensemble *model) {
    const triplets *pattern = &model->pattern;
    device_csr made = {.rows = pattern->rows * model->members,
                       .columns = pattern->columns * model->members,
                       .entries = pattern->count * model->members};
    int32_t *offsets = calloc((size_t)made.rows + 1, sizeof *offsets);
    int32_t *indices = calloc((size_t)made.entries, sizeof *indices);
    mps_complex128 *values = calloc((size_t)made.entries, sizeof *values);
    for (int64_t entry = 0; entry < made.entries; entry++) {
        const int64_t member = entry / pattern->count;
        const int64_t k = entry % pattern->count;
        offsets[member * pattern->rows + pattern->at[k].row + 1]++;
        indices[entry] = (int32_t)(member * pattern->columns + pattern->at[k].column);
        values[entry] = model->values[k * model->members + member];
    }
    for (int64_t row = 0; row < made.rows; row++)
        offsets[row + 1] += offsets[row];
    made.offsets = upload(offsets, made.rows + 1, sizeof *offsets);
    made.indices = upload(indices, made.entries, sizeof *indices);
    made.values = upload(values, made.entries, sizeof *values);
    free(offsets);
    free(indices);
    free(values);
    return made;
}

static void multiply(cusparseOperation_t op, cusparseSpMatDescr_t matrix, cusparseDnVecDescr_t x,
                     cusparseDnVecDescr_t y) {
    const cuDoubleComplex one = {1, 0};
    const cuDoubleComplex zero = {0, 0};
    cusparseHandle_t handle = NULL;
    size_t bytes = 0;
    void *buffer = NULL;
    CUSPARSE(cusparseCreate(&handle));
    CUSPARSE(cusparseSpMV_bufferSize(handle, op, &one, matrix, x, &zero, y, CUDA_C_64F,
                                     CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    OK(mps_memory_allocate(context, "cuSPARSE", MPS_SPACE_DEVICE, (int64_t)bytes, 1, &buffer));
    CUSPARSE(cusparseSpMV(handle, op, &one, matrix, x, &zero, y, CUDA_C_64F,
                          CUSPARSE_SPMV_ALG_DEFAULT, buffer));
    OK(mps_context_fence(context)); /* both libraries are on the default stream */
    mps_memory_free(context, buffer);
    CUSPARSE(cusparseDestroy(handle));
}

mps_complex128 *cusparse_product(const ensemble *model, mps_op op, const mps_complex128 *x) {
    const cusparseOperation_t operation = op == MPS_OP_NONE ? CUSPARSE_OPERATION_NON_TRANSPOSE
                                          : op == MPS_OP_TRANSPOSE
                                              ? CUSPARSE_OPERATION_TRANSPOSE
                                              : CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
    REQUIRE(op != MPS_OP_CONJUGATE);
    const device_csr a = upload_block_diagonal(model);
    const int64_t x_rows = op_transposes(op) ? a.rows : a.columns;
    const int64_t y_rows = op_transposes(op) ? a.columns : a.rows;
    mps_complex128 *y = calloc((size_t)y_rows, sizeof *y);
    void *device_x = upload(x, x_rows, sizeof *x);
    void *device_y = upload(y, y_rows, sizeof *y);

    cusparseSpMatDescr_t matrix = NULL;
    cusparseDnVecDescr_t in = NULL;
    cusparseDnVecDescr_t out = NULL;
    CUSPARSE(cusparseCreateCsr(&matrix, a.rows, a.columns, a.entries, a.offsets, a.indices,
                               a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_BASE_ZERO, CUDA_C_64F));
    CUSPARSE(cusparseCreateDnVec(&in, x_rows, device_x, CUDA_C_64F));
    CUSPARSE(cusparseCreateDnVec(&out, y_rows, device_y, CUDA_C_64F));
    multiply(operation, matrix, in, out);
    OK(mps_memory_copy(context, y, MPS_SPACE_HOST, device_y, MPS_SPACE_DEVICE,
                       (size_t)y_rows * sizeof *y));

    CUSPARSE(cusparseDestroySpMat(matrix));
    CUSPARSE(cusparseDestroyDnVec(in));
    CUSPARSE(cusparseDestroyDnVec(out));
    void *const blocks[] = {a.offsets, a.indices, a.values, device_x, device_y};
    for (int k = 0; k < COUNT_OF(blocks); k++)
        mps_memory_free(context, blocks[k]);
    return y;
}
