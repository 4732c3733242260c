/* The scalar of each family of MP vectors, and the names by which templates reach a family. */
#ifndef MPSPARSE_DETAIL_MP_SCALARS_H
#define MPSPARSE_DETAIL_MP_SCALARS_H

#include <math.h>
#include <mpsparse/types.h>

#define MPS_JOIN_(family, name) family##_##name
#define MPS_JOIN(family, name) MPS_JOIN_(family, name)
#define MPS_FN(name) MPS_JOIN(MPS_MP, name)
#define MPS_REAL_FN(name) MPS_JOIN(MPS_REAL_MP, name)
#define MPS_SCALAR MPS_FN(scalar)
#define MPS_REAL MPS_REAL_FN(scalar)
#define MPS_DTYPE ((mps_dtype)MPS_FN(dtype))

typedef double mps_mp_scalar;
typedef float mps_mpf_scalar;
typedef mps_complex128 mps_mpz_scalar;
typedef mps_complex64 mps_mpc_scalar;
typedef uint8_t mps_mask_scalar;

enum {
    mps_mp_dtype = MPS_FLOAT64,
    mps_mpf_dtype = MPS_FLOAT32,
    mps_mpz_dtype = MPS_COMPLEX128,
    mps_mpc_dtype = MPS_COMPLEX64,
    mps_mask_dtype = MPS_UINT8
};

/* A family's scalar from its parts. A real one drops `im`. */
MPS_INLINE double mps_mp_number(double re, double im) {
    return (void)im, re;
}

MPS_INLINE float mps_mpf_number(double re, double im) {
    return (void)im, (float)re;
}

MPS_INLINE mps_complex128 mps_mpz_number(double re, double im) {
    const mps_complex128 number = {re, im};
    return number;
}

MPS_INLINE mps_complex64 mps_mpc_number(double re, double im) {
    const mps_complex64 number = {(float)re, (float)im};
    return number;
}

/* NaN, which stands for a faulty result, is false. */
MPS_INLINE uint8_t mps_mask_number(double re, double im) {
    return (void)im, re > 0;
}

#endif
