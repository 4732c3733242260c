/* The table of solvers. */
#include "whole/setups.h"

#define KRYLOV(name, preconditioner)                                                               \
    .method = MPS_METHOD_##name, .precond = MPS_PRECOND_##preconditioner

const setup setups[] = {
    {"auto", {0}, {0}},
    {"auto from Jacobi", {.precond = MPS_PRECOND_JACOBI}, {.form = MPS_FORM_SYMMETRIC}},
    {"resident CG", {KRYLOV(CG, JACOBI), .schedule = MPS_SCHEDULE_RESIDENT}, {0}},
    {"resident BiCGSTAB",
     {KRYLOV(BICGSTAB, NONE), .schedule = MPS_SCHEDULE_RESIDENT},
     {.dtype = MPS_COMPLEX128, .form = MPS_FORM_HERMITIAN}},
    {"resident GMRES",
     {KRYLOV(GMRES, JACOBI), .schedule = MPS_SCHEDULE_RESIDENT},
     {.dtype = MPS_FLOAT32}},
    {"wide CG", {KRYLOV(CG, NONE), .schedule = MPS_SCHEDULE_WIDE}, {.float_storage = true}},
    {"wide BiCGSTAB", {KRYLOV(BICGSTAB, JACOBI), .schedule = MPS_SCHEDULE_WIDE}, {0}},
    {"block Jacobi", {KRYLOV(GMRES, BLOCK_JACOBI)}, {.dtype = MPS_COMPLEX64}},
    {"Chebyshev", {KRYLOV(CG, CHEBYSHEV)}, {.form = MPS_FORM_SYMMETRIC}},
    {"ILU(0)", {KRYLOV(BICGSTAB, ILU0)}, {0}},
#ifdef HAVE_KLU
    {"multigrid", {KRYLOV(CG, AMG), .amg = {.coarse_rows = 8}}, {.form = MPS_FORM_SYMMETRIC}},
    {"multigrid in double",
     {KRYLOV(GMRES, AMG), .amg = {.coarse_rows = 8, .full_precision = true}},
     {0}},
    {"LU", {.method = MPS_METHOD_LU}, {0}},
    {"LU without its factors",
     {.method = MPS_METHOD_LU, .discard_factors = true},
     {.dtype = MPS_COMPLEX128, .form = MPS_FORM_SYMMETRIC}},
#endif
};
const int setup_count = COUNT_OF(setups);
