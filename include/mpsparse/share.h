/* A share says which members the running code holds, and where it reports faults.
 *
 * On the host, one thread holds all members. On a GPU, up to 32 neighbouring threads, the *lanes*,
 * run the same item, and member s belongs to lane s % 32. Every MP vector is made from a share. */
#ifndef MPSPARSE_SHARE_H
#define MPSPARSE_SHARE_H

#include <mpsparse/types.h>

#define MPS_MAX_LANES 32

/* From one member that a thread holds to the next. */
#ifdef __CUDA_ARCH__
#define MPS_MEMBER_STEP MPS_MAX_LANES
#else
#define MPS_MEMBER_STEP 1
#endif

/* Loops with `s` over the members that this thread holds. */
#define MPS_EACH_MEMBER(s, share)                                                                  \
    for (int64_t s = (share).place.lane; s < (share).members; s += MPS_MEMBER_STEP)

typedef enum mps_mp_fault_kind {
    MPS_MP_FAULT_NONE,
    MPS_MP_FAULT_OPERANDS, /* two lengths that do not agree */
    MPS_MP_FAULT_LENGTH,   /* a length, and the share's members */
    MPS_MP_FAULT_TYPE,     /* a view's type, and the family's */
    MPS_MP_FAULT_SPACE,    /* a view's space */
    MPS_MP_FAULT_INDEX,    /* an index, and its extent */
    MPS_MP_FAULT_NOT_HELD, /* a member, and the lane that asked for it */
    MPS_MP_FAULT_CONSTANT, /* a write to a constant */
    MPS_MP_FAULT_SCRATCH,  /* the bytes a member that are needed, and those granted */
    MPS_MP_FAULT_CLOSED,   /* a use of an assembly that is not open */
    MPS_MP_FAULT_PATTERN   /* a row and a column */
} mps_mp_fault_kind;

/* The first thing that went wrong in code that has no context to tell. */
typedef struct mps_mp_fault {
    int32_t kind;
    int64_t first, second;
    char label[32]; /* of the view concerned, if any */
} mps_mp_fault;

/* The part of a share that each MP vector carries along. */
typedef struct mps_place {
    mps_mp_fault *fault;
    int32_t lane, lanes; /* 0 of 1 on the host */
    int32_t isa;         /* which variant of the maths library the host calls */
} mps_place;

/* A plain value. A function that gets a copy gives back its temporaries by returning. */
typedef struct mps_share {
    int32_t members;
    mps_place place;
    char *scratch;
    int32_t scratch_used, scratch_size; /* in bytes a member */
} mps_share;

/* A share of all members, for host code outside a kernel. It has no scratch. Clears `*fault`, which
 * must outlive the share; pass it to mps_mp_fault_check when the work is done. */
MPS_API mps_status mps_share_on_host(mps_context *context, int64_t members, mps_mp_fault *fault,
                                     mps_share *share);

/* Turns a fault in host memory into a status and the context's error text. */
MPS_API mps_status mps_mp_fault_check(mps_context *context, const mps_mp_fault *fault);

#endif
