/* Includes the file MPS_TEMPLATE once for each scalar type, with these names defined:
 *
 *     MPS_MP, MPS_FN(name)            the family's type, and one of its functions
 *     MPS_REAL_MP, MPS_REAL_FN(name)  those of the real family with the same precision
 *     MPS_SCALAR, MPS_REAL, MPS_DTYPE, MPS_IS_COMPLEX, MPS_IS_DOUBLE */
#include <mpsparse/detail/mp_scalars.h>

#define MPS_REAL_MP mps_mp
#define MPS_IS_DOUBLE 1

#define MPS_MP mps_mp
#define MPS_IS_COMPLEX 0
#include MPS_TEMPLATE
#undef MPS_MP
#undef MPS_IS_COMPLEX

#define MPS_MP mps_mpz
#define MPS_IS_COMPLEX 1
#include MPS_TEMPLATE
#undef MPS_MP
#undef MPS_IS_COMPLEX

#undef MPS_REAL_MP
#undef MPS_IS_DOUBLE
#define MPS_REAL_MP mps_mpf
#define MPS_IS_DOUBLE 0

#define MPS_MP mps_mpf
#define MPS_IS_COMPLEX 0
#include MPS_TEMPLATE
#undef MPS_MP
#undef MPS_IS_COMPLEX

#define MPS_MP mps_mpc
#define MPS_IS_COMPLEX 1
#include MPS_TEMPLATE
#undef MPS_MP
#undef MPS_IS_COMPLEX

#undef MPS_REAL_MP
#undef MPS_IS_DOUBLE
#undef MPS_TEMPLATE
