/* Contexts for the threads of one launch. See crew.h. */
#include "exec/crew.h"
#include "exec/launch.h"

struct mps_hand {
    mps_context context;
    mps_status status;
};

static void *allocate(void *state, mps_space space, size_t bytes) {
    mps_crew *crew = state;
    void *block = NULL;
    pthread_mutex_lock(&crew->lock);
    mps_memory_allocate(crew->context, "workspace", space, (int64_t)bytes, 1, &block);
    pthread_mutex_unlock(&crew->lock);
    return block;
}

static void release(void *state, mps_space space, void *block, size_t bytes) {
    (void)space;
    (void)bytes;
    mps_crew *crew = state;
    pthread_mutex_lock(&crew->lock);
    mps_memory_free(crew->context, block);
    pthread_mutex_unlock(&crew->lock);
}

void mps_crew_dismiss(mps_crew *crew) {
    for (int k = 0; k < crew->count; k++)
        mps_memory_trim(&crew->hands[k].context);
    mps_memory_free(crew->context, crew->hands);
    *crew = (mps_crew){0};
}

static mps_status hire(mps_context *context, int count, mps_crew *crew) {
    mps_crew_dismiss(crew);
    MPS_TRY(MPS_ALLOCATE(context, "crew", MPS_SPACE_HOST, count, &crew->hands));
    *crew = (mps_crew){context, PTHREAD_MUTEX_INITIALIZER, count, crew->hands};
    for (int k = 0; k < count; k++)
        crew->hands[k].context = (mps_context){.backend = context->backend,
                                               .space = context->space,
                                               .target = context->target,
                                               .isa = context->isa,
                                               .threads = 1,
                                               .cache_bytes = context->cache_bytes,
                                               .gpu = context->gpu,
                                               .ledger = {.allocator = {allocate, release, crew},
                                                          .lock = PTHREAD_MUTEX_INITIALIZER,
                                                          .references = 1}};
    return MPS_SUCCESS;
}

typedef struct crew_job {
    mps_crew *crew;
    mps_crew_body *body;
    const void *args;
} crew_job;

static void run_part(const void *args, int part, int parts) {
    const crew_job *job = args;
    struct mps_hand *hand = &job->crew->hands[part];
    hand->context.error.text[0] = 0;
    hand->status =
        MPS_IN_WORKSPACE(&hand->context, job->body(&hand->context, job->args, part, parts));
}

mps_status mps_crew_launch(mps_context *context, mps_crew *crew, const char *label, int parts,
                           mps_crew_body *body, const void *args) {
    if (crew->count < parts)
        MPS_TRY(hire(context, parts, crew));
    mps_host_launch(context, label, parts, run_part, &(crew_job){crew, body, args});
    for (const struct mps_hand *hand = crew->hands; hand < crew->hands + parts; hand++) {
        if (hand->status != MPS_SUCCESS && hand->context.error.text[0])
            context->error = hand->context.error;
        MPS_TRY(hand->status);
    }
    return MPS_SUCCESS;
}
