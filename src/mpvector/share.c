/* Shares for host code, and the text of the faults that kernels record. */
#include "mpvector/share.h"

mps_status mps_share_describe(mps_context *context, int64_t members, mps_share *share) {
    if (members < 1 || members > MPS_MAX_COUNT)
        return MPS_FAIL(context, members < 1 ? MPS_ERROR_ARGUMENT : MPS_ERROR_LIMIT,
                        "members is %" PRId64 "; expected 1 to %d", members, MPS_MAX_COUNT);
    *share = (mps_share){.members = (int32_t)members, .place = {.lanes = 1, .isa = context->isa}};
    return MPS_SUCCESS;
}

mps_status mps_share_on_host(mps_context *context, int64_t members, mps_mp_fault *fault,
                             mps_share *share) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, fault);
    MPS_REQUIRE(context, share);
    MPS_TRY(mps_share_describe(context, members, share));
    *fault = (mps_mp_fault){0};
    share->place.fault = fault;
    return MPS_SUCCESS;
}

mps_status mps_mp_fault_check(mps_context *context, const mps_mp_fault *fault) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, fault);
    if (fault->kind == MPS_MP_FAULT_NONE)
        return MPS_SUCCESS;
    const int64_t first = fault->first, second = fault->second;
    char name[sizeof fault->label + 2] = "an MP vector";
    if (fault->label[0])
        snprintf(name, sizeof name, "\"%.*s\"", (int)sizeof fault->label - 1, fault->label);

    switch ((mps_mp_fault_kind)fault->kind) {
    case MPS_MP_FAULT_OPERANDS:
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "an operand has %" PRId64 " members, but its destination has %" PRId64,
                        first, second);
    case MPS_MP_FAULT_LENGTH:
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "%s has %" PRId64 " members, but the share has %" PRId64, name, first,
                        second);
    case MPS_MP_FAULT_TYPE:
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s is %s, but was used as %s", name,
                        mps_dtype_name((mps_dtype)first), mps_dtype_name((mps_dtype)second));
    case MPS_MP_FAULT_SPACE:
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s is on the %s", name,
                        first == MPS_SPACE_DEVICE ? "GPU, but host code used it"
                                                  : "host, but a GPU kernel used it");
    case MPS_MP_FAULT_INDEX:
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "index %" PRId64 " into %s is outside its extent of %" PRId64, first, name,
                        second);
    case MPS_MP_FAULT_NOT_HELD:
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "lane %" PRId64 " read member %" PRId64 " of a fixed-length MP vector, "
                        "which another lane holds; use mps_mp_member",
                        second, first);
    case MPS_MP_FAULT_CONSTANT:
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "the destination of an operation is a constant");
    case MPS_MP_FAULT_SCRATCH:
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "temporaries need at least %" PRId64
                        " bytes of scratch a member, but the launch has %" PRId64,
                        first, second);
    case MPS_MP_FAULT_CLOSED:
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "an assembly was used before mps_assembly_begin or after mps_assembly_end");
    case MPS_MP_FAULT_PATTERN:
        return MPS_FAIL(context, MPS_ERROR_PATTERN,
                        "the entry at row %" PRId64 ", column %" PRId64 " is outside the pattern",
                        first, second);
    default:
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a kind of fault", fault->kind);
    }
}

mps_status mps_mp_fault_fetch(mps_context *context, const mps_mp_fault *fault) {
    mps_mp_fault copy;
    MPS_TRY(mps_memory_copy(context, &copy, MPS_SPACE_HOST, fault, context->space, sizeof copy));
    return mps_mp_fault_check(context, &copy);
}
