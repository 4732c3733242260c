/* The MP vector as a number: one value a member, with operations that work on all members at once.
 *
 *     MPS_FIXED(mps_mp, k, share, 32);
 *     mps_mp_exp(k, mps_mp_scale(k, sigma, mps_mp_at(share, &args->xi, row, 0)));
 *
 * There is a family for each scalar type. Below, mps_mp stands for any of them.
 *
 *     mps_mp   double        mps_mpz  mps_complex128
 *     mps_mpf  float         mps_mpc  mps_complex64
 *
 * An mps_mp is a reference, passed by value; assigning one to another copies no members. It has as
 * many members as its share (mpsparse/share.h) or just one, which broadcasts.
 *
 * MAKING ONE. Masks have the same calls, on MPS_UINT8 views.
 *     MPS_FIXED(mps_mp, name, share, length)      fixed length: on the stack, uninitialised
 *     mps_mp_temporary(&share)                    dynamic length: in scratch, uninitialised
 *     mps_mp_at(share, &vector, row, column)      in a vector
 *     mps_mp_in(share, &view, i)                  in a view (i, members), or (members) with i = 0
 *     mps_mp_in_3d(share, &view, i, j, k)         in any view, members last; spare indices are 0
 *     mps_mp_wrap(share, data, length, stride)    in the caller's memory
 *     mps_mp_of(scalar)                           a constant, for any operand
 *   On a GPU all lanes take a temporary together, so not inside MPS_EACH_MEMBER.
 *
 * ARRAYS, of the type mps_mp_array
 *     MPS_FIXED_ARRAY(mps_mp, name, share, length, count), mps_mp_temporaries(&share, count)
 *     mps_mp_item(array, i), mps_mp_items(array, first, count)
 *
 * SINGLE MEMBERS
 *     mps_mp_length(v), mps_mp_get(v, s), mps_mp_set(v, s, scalar)
 *   Take s from MPS_EACH_MEMBER: on a GPU, other members belong to other threads.
 *
 * MEMBER BY MEMBER, as mps_mp_name(out, operands). Each returns `out`, so calls nest. `out` may be
 * one of the operands, but must not overlap one in any other way.
 *     copy neg conj (a)   add sub mul div pow (a, b)   madd fma (a, b, c)
 *     fill (scalar)   scale (scalar, a)   axpy (scalar, a): out += scalar a   atomic_add (a)
 *     combine (scalars, array): the sum of scalars[k] times item k, faster than a loop of axpy
 *     sqrt exp log log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh (a)
 *     select (mask, a, b)   copy_where (mask, a)
 *   Real only:     abs cbrt expm1 log1p erf floor ceil (a)   min max copysign atan2 hypot (a, b)
 *   Complex only:  abs arg (a), into a real `out`   from_parts (re, im)
 *                  mps_mpz_re(z) and mps_mpz_im(z) are real references to the parts
 *   madd is a b + c, inlined and fused at the compiler's choice; fma always rounds once.
 *   min and max keep a NaN. A complex function needs finite arguments, and is accurate relative to
 *   the modulus of its result.
 *
 * MASKS, as mps_mp_name(mask, operands), returning the mask. It is a struct, never a truth value.
 *     equal not_equal (a, b)   is_nan is_finite (a)
 *   Real only:  less less_equal greater greater_equal (a, b)
 *     mps_mask_and, mps_mask_or (out, a, b)   mps_mask_not, mps_mask_copy (out, a)
 *
 * OVER THE MEMBERS. On a GPU all lanes must call these together, so not inside MPS_EACH_MEMBER, and
 * all get the result.
 *     mps_mp_sum, mean, variance (v)    the variance is real, and divides by the length
 *     mps_mp_smallest, largest (v)      real only; NaN if any member is
 *     mps_mp_member(v, s)               member s, whichever lane holds it
 *     mps_mask_any, all, count (mask)
 *     mps_mp_print(label, v), mps_mp_fprint(stream, label, v)    a GPU ignores the stream
 *
 * FAULTS. Lengths that disagree, an index out of range, a view of another type or device, and too
 * little scratch never reach outside an operand's memory. The share records the first such fault,
 * which the launch or mps_mp_fault_check returns as an error. Mismatched operands give NaN. */
#ifndef MPSPARSE_MP_H
#define MPSPARSE_MP_H

#include <mpsparse/atomic.h>
#include <mpsparse/detail/mp_mask.h>
#include <stdio.h>

#define MPS_TEMPLATE <mpsparse/detail/mp_family.h>
#include <mpsparse/detail/mp_families.h>

/* Declares `name`, an MP vector or a mask of the given family. */
#define MPS_FIXED(family, name, share, length)                                                     \
    MPS_JOIN(family, scalar) name##_members_[MPS_HELD(length)];                                    \
    const family name = MPS_JOIN(family, on_stack)(share, name##_members_, length, 1).first

/* Declares `name`, an array of `count` of them. */
#define MPS_FIXED_ARRAY(family, name, share, length, count)                                        \
    MPS_JOIN(family, scalar) name##_members_[(count)*MPS_HELD(length)];                            \
    const MPS_JOIN(family, array) name =                                                           \
        MPS_JOIN(family, on_stack)(share, name##_members_, length, count)

#endif
