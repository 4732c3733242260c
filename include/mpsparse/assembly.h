/* Assembly: users' kernels write a matrix's values through a handle, between a begin and an end.
 *
 *     mps_assembly_begin(matrix, &args.assembly);
 *     mps_parallel_for_members(context, NULL, policy, &kernel, &args);
 *     status = mps_assembly_end(&args.assembly);
 *
 * A kernel uses the family (mpsparse/mp.h) of the matrix's type, whatever its storage, and a share
 * with as many members as the matrix. Rows and columns count from 0.
 *
 *     mps_mp_assemble(share, &assembly, mode, row, column, value)
 *         one entry; mps_mp_of(scalar) gives all members the same value
 *     mps_mp_assemble_row(share, &assembly, mode, row, columns, values)
 *         one entry for each item of the mps_mp_array `values`, at int32_t columns in any order
 *     mps_mp_assemble_scalars(share, &assembly, mode, row, columns, scalars, count)
 *         the same with plain scalars
 *     mps_mp_get_entry(out, &assembly, row, column)
 *         reads an entry into `out`, and returns `out`
 *
 * A symmetric or Hermitian matrix ignores writes above the diagonal, so that one kernel serves all
 * forms, and a Hermitian one keeps its diagonal real. Reads see both triangles.
 *
 * An entry outside the pattern is a fault: a write changes nothing, a read gives NaN, and the end
 * reports it. The row's other entries are still written. */
#ifndef MPSPARSE_ASSEMBLY_H
#define MPSPARSE_ASSEMBLY_H

#include <mpsparse/crs.h>
#include <mpsparse/detail/values.h>
#include <mpsparse/mp.h>

typedef enum mps_assembly_mode {
    MPS_REPLACE,
    MPS_ADD,       /* no other item of the launch may touch the entry */
    MPS_ATOMIC_ADD /* other items may, with this mode only; the order of their sums varies */
} mps_assembly_mode;

/* A plain value for a kernel's arguments. Only `csr` is for the user to read. */
typedef struct mps_assembly {
    mps_csr csr; /* the pattern, where the context computes */
    mps_values values;
    mps_dtype dtype;
    mps_space space;
    struct mps_assembly_log *log;
    int32_t *locks;
    mps_crs *matrix;
} mps_assembly;

/* Opens the matrix, which keeps its values and must outlive the assembly. An affine matrix is
 * MPS_ERROR_FORM. Only a matrix's first assembly allocates. */
MPS_API mps_status mps_assembly_begin(mps_crs *matrix, mps_assembly *assembly);

/* Waits for the device, raises the matrix's version and closes the handle and all copies of it.
 * Then reports the first fault: MPS_ERROR_PATTERN with the row and column of an entry outside the
 * pattern, or a kernel's wrong type or member count. What the kernels did write stays. */
MPS_API mps_status mps_assembly_end(mps_assembly *assembly);

#include <mpsparse/detail/assembly_entries.h>

#define MPS_TEMPLATE <mpsparse/detail/assembly_family.h>
#include <mpsparse/detail/mp_families.h>

#endif
