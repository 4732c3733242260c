/* The workspace pool: a stack of slots for each space, each holding its largest block so far. */
#include "exec/context.h"

mps_mark mps_workspace_mark(const mps_context *context) {
    return context->workspace.top;
}

void mps_workspace_rewind(mps_context *context, mps_mark mark) {
    context->workspace.top = mark;
}

static void empty_slot(mps_context *context, int side, int depth) {
    mps_memory_free(context, context->workspace.slots[side][depth].block);
    context->workspace.slots[side][depth].block = NULL;
    context->workspace.slots[side][depth].bytes = 0;
}

mps_status mps_workspace_take(mps_context *context, mps_space space, int64_t count, size_t size,
                              void **block) {
    mps_workspace *pool = &context->workspace;
    const int side = space != MPS_SPACE_HOST && mps_on_gpu(context);
    const int depth = pool->top.depth[side];
    if (depth == MPS_WORKSPACE_DEPTH)
        return MPS_FAIL(context, MPS_ERROR_LIMIT, "calls are nested past %d blocks of workspace",
                        MPS_WORKSPACE_DEPTH);
    if (!pool->slots[side][depth].block || count > pool->slots[side][depth].bytes / (int64_t)size) {
        empty_slot(context, side, depth);
        MPS_TRY(mps_memory_allocate(context, "workspace", side ? MPS_SPACE_DEVICE : MPS_SPACE_HOST,
                                    count, size, &pool->slots[side][depth].block));
        pool->slots[side][depth].bytes = count * (int64_t)size;
    }
    *block = pool->slots[side][depth].block;
    pool->top.depth[side]++;
    return MPS_SUCCESS;
}

mps_status mps_workspace_send(mps_context *context, int64_t count, size_t size, void **block) {
    if (!mps_on_gpu(context))
        return MPS_SUCCESS;
    const void *from = *block;
    MPS_TRY(mps_workspace_take(context, MPS_SPACE_DEVICE, count, size, block));
    return mps_memory_copy(context, *block, MPS_SPACE_DEVICE, from, MPS_SPACE_HOST,
                           (size_t)count * size);
}

void mps_memory_trim(mps_context *context) {
    for (int side = 0; context && side < 2; side++)
        for (int depth = context->workspace.top.depth[side]; depth < MPS_WORKSPACE_DEPTH; depth++)
            empty_slot(context, side, depth);
}
