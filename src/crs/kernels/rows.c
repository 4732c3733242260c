/* Gathers and scatters rows of vectors, and multiplies by the moduli of a matrix. */
#include "crs/kernels/rows.h"
#include "crs/accessor.h"
#include "mpvector/operand.h"

KERNEL_INLINE pack read_item(const mps_rows_job *job, int64_t item, step_at at) {
    return load_members(operand_at(&job->x, job->sources[item], at.column, at.member),
                        job->x.member_stride, at.count);
}

KERNEL_INLINE void write_row(const mps_rows_job *job, step_at at, pack value) {
    store_members(operand_at(&job->y, at.row, at.column, at.member), job->y.member_stride, value,
                  at.count);
}

KERNEL_INLINE pack join_term(const mps_rows_job *job, pack total, pack term) {
    return job->takes_maxima ? pack_max(total, term) : pack_add(total, term);
}

KERNEL_INLINE void gather_rows_body(const mps_rows_job *job, int64_t row, int64_t member,
                                    int count) {
    for (step_at at = {row, 0, member, count}; at.column < job->columns; at.column++)
        write_row(job, at, read_item(job, row, at));
}
MPS_LANES_KERNEL(gather_rows, mps_rows_job)

KERNEL_INLINE void scatter_rows_body(const mps_rows_job *job, int64_t group, int64_t member,
                                     int count) {
    for (step_at at = {job->targets[group], 0, member, count}; at.column < job->columns;
         at.column++) {
        pack total = operand_read(&job->y, at);
        for (int64_t item = job->offsets[group]; item < job->offsets[group + 1]; item++)
            total = join_term(job, total, read_item(job, item, at));
        write_row(job, at, total);
    }
}
MPS_LANES_KERNEL(scatter_rows, mps_rows_job)

/* One matrix serves all members. */
KERNEL_INLINE pack read_entry(const mps_rows_job *job, int64_t item, step_at at) {
    const bool is_shared = job->values.members == 1;
    const pack value = entry_load(&job->values, job->entries ? job->entries[item] : item,
                                  is_shared ? 0 : at.member, is_shared ? 1 : at.count);
    return is_shared ? pack_splat(pack_get(value, 0)) : value;
}

KERNEL_INLINE void multiply_moduli_body(const mps_rows_job *job, int64_t row, int64_t member,
                                        int count) {
    for (step_at at = {row, 0, member, count}; at.column < job->columns; at.column++) {
        pack total = pack_zero();
        for (int64_t item = job->offsets[row]; item < job->offsets[row + 1]; item++)
            total = join_term(job, total,
                              pack_mul_real(pack_modulus(read_entry(job, item, at)),
                                            pack_modulus(read_item(job, item, at))));
        write_row(job, at, total);
    }
}
MPS_LANES_KERNEL(multiply_moduli, mps_rows_job)

MPS_KERNEL_TABLE(mps_rows_kernels) = {gather_rows, scatter_rows, multiply_moduli};
