/* Collects a program's tasks, and sorts them into levels. */
#include "solve/direct/draft.h"
#include <string.h>

enum {
    FIRST_CAPACITY = 256,
    /* Within a level, sums are sorted into so many classes by length, the longest first. Neighbours
     * then take the same branches, and the short ones even out the workers' shares. */
    LENGTH_CLASSES = 8
};

static mps_status grow(mps_context *context, mps_list *list, size_t size) {
    if (list->count >= MPS_MAX_COUNT - LU_SPARE_TERMS)
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "the elimination has over %d steps; try a Krylov method", MPS_MAX_COUNT);
    const int64_t capacity =
        mps_min(mps_max(2 * list->capacity, FIRST_CAPACITY), MPS_MAX_COUNT - LU_SPARE_TERMS);
    void *data = NULL;
    MPS_TRY(mps_memory_allocate(context, "LU program", MPS_SPACE_HOST, capacity, size, &data));
    if (list->count > 0)
        memcpy(data, list->data, (size_t)list->count * size);
    mps_memory_free(context, list->data);
    list->data = data;
    list->capacity = capacity;
    return MPS_SUCCESS;
}

static inline void append(mps_draft *draft, mps_list *list, const void *item, size_t size) {
    if (draft->status == MPS_SUCCESS && list->count == list->capacity)
        draft->status = grow(draft->context, list, size);
    if (draft->status == MPS_SUCCESS)
        memcpy((char *)list->data + (size_t)list->count++ * size, item, size);
}

void mps_draft_add_term(mps_draft *draft, int64_t factor, int64_t operand) {
    const mps_lu_term term = {(int32_t)factor, (int32_t)operand};
    append(draft, &draft->terms, &term, sizeof term);
}

static bool continues(const int32_t *slots, int32_t length, const int32_t *next, int32_t zeros) {
    for (int i = 0; i < LU_PANEL; i++)
        if (next[i] == zeros ? slots[i] != zeros : next[i] != slots[i] + length)
            return false;
    return true;
}

void mps_draft_add_run(mps_draft *draft, const mps_lu_run *run, int32_t zeros) {
    if (draft->runs.count > draft->open_run) {
        mps_lu_run *last = (mps_lu_run *)draft->runs.data + draft->runs.count - 1;
        if (last->length + run->length <= LU_RUN &&
            continues(last->line, last->length, run->line, zeros) &&
            continues(last->cross, last->length, run->cross, zeros)) {
            last->length += run->length;
            return;
        }
    }
    append(draft, &draft->runs, run, sizeof *run);
}

static void note_level(mps_draft *draft, mps_list *levels, int32_t level) {
    append(draft, levels, &level, sizeof level);
    draft->last_level = (int32_t)mps_max(draft->last_level, level);
}

void mps_draft_add_sum(mps_draft *draft, int64_t target, int64_t pivot, int32_t level) {
    const mps_lu_sum sum = {(int32_t)target, (int32_t)pivot, (int32_t)draft->open_term,
                            (int32_t)(draft->terms.count - draft->open_term)};
    draft->open_term = draft->terms.count;
    append(draft, &draft->sums, &sum, sizeof sum);
    note_level(draft, &draft->sum_levels, level);
}

void mps_draft_add_patch(mps_draft *draft, mps_lu_patch patch, int32_t level) {
    patch.first = (int32_t)draft->open_run;
    patch.count = (int32_t)(draft->runs.count - draft->open_run);
    draft->open_run = draft->runs.count;
    append(draft, &draft->patches, &patch, sizeof patch);
    note_level(draft, &draft->patch_levels, level);
}

static int64_t sum_key(const mps_draft *draft, int64_t task) {
    const int64_t length = ((const mps_lu_sum *)draft->sums.data)[task].count;
    const int64_t size = length <= 4 ? length : 5 + (length > 8) + (length > 32);
    const int64_t level = ((const int32_t *)draft->sum_levels.data)[task];
    return level * LENGTH_CLASSES + LENGTH_CLASSES - 1 - size;
}

/* A counting sort, which then puts the terms in the same order. `next` starts as zeros. */
static void sort_sums(const mps_draft *draft, int32_t *next, mps_lu_program *program) {
    for (int64_t task = 0; task < draft->sums.count; task++)
        next[sum_key(draft, task) + 1]++;
    for (int64_t key = 0; key < (int64_t)program->level_count * LENGTH_CLASSES; key++)
        next[key + 1] += next[key];
    for (int64_t level = 0; level <= program->level_count; level++)
        program->levels[level].sum = next[level * LENGTH_CLASSES];
    for (int64_t task = 0; task < draft->sums.count; task++) {
        const mps_lu_sum sum = ((const mps_lu_sum *)draft->sums.data)[task];
        mps_lu_load *load = &program->loads[sum_key(draft, task) / LENGTH_CLASSES];
        program->sums[next[sum_key(draft, task)]++] = sum;
        load->tasks++;
        load->products += sum.count + 1;
    }
    int32_t placed = 0;
    for (mps_lu_sum *sum = program->sums; sum < program->sums + draft->sums.count; sum++) {
        for (int32_t k = 0; k < sum->count; k++)
            program->terms[placed + k] = ((const mps_lu_term *)draft->terms.data)[sum->first + k];
        sum->first = placed;
        placed += sum->count;
    }
}

/* Likewise, from each level's end backwards. The runs stay where they are. */
static void sort_patches(const mps_draft *draft, mps_lu_program *program) {
    const int32_t *level_of = draft->patch_levels.data;
    for (int64_t task = 0; task < draft->patches.count; task++)
        program->levels[level_of[task]].patch++;
    for (int32_t level = 0; level < program->level_count; level++)
        program->levels[level + 1].patch += program->levels[level].patch;
    for (int64_t task = draft->patches.count - 1; task >= 0; task--) {
        const mps_lu_patch patch = ((const mps_lu_patch *)draft->patches.data)[task];
        mps_lu_load *load = &program->loads[level_of[task]];
        program->patches[--program->levels[level_of[task]].patch] = patch;
        int64_t steps = patch.width;
        for (int32_t run = patch.first; run < patch.first + patch.count; run++)
            steps += ((const mps_lu_run *)draft->runs.data)[run].length;
        load->tasks++;
        load->products += steps * LU_PANEL * LU_PANEL;
    }
}

static mps_status sort_tasks(const mps_draft *draft, mps_lu_program *program) {
    mps_context *context = draft->context;
    const char *label = "LU program";
    const int64_t levels = program->level_count = draft->last_level + 2;
    const int64_t terms = draft->terms.count + LU_SPARE_TERMS;
    MPS_TRY(MPS_ALLOCATE_ZEROED(context, label, MPS_SPACE_HOST, levels + 1, &program->levels));
    MPS_TRY(MPS_ALLOCATE_ZEROED(context, label, MPS_SPACE_HOST, levels, &program->loads));
    MPS_TRY(MPS_ALLOCATE(context, label, MPS_SPACE_HOST, draft->sums.count, &program->sums));
    MPS_TRY(MPS_ALLOCATE_ZEROED(context, label, MPS_SPACE_HOST, terms, &program->terms));
    int32_t *next = NULL;
    MPS_TRY(
        MPS_ALLOCATE_ZEROED(context, label, MPS_SPACE_HOST, levels * LENGTH_CLASSES + 1, &next));
    sort_sums(draft, next, program);
    mps_memory_free(context, next);
    if (draft->patches.count > 0) {
        const int64_t patches = draft->patches.count;
        MPS_TRY(MPS_ALLOCATE(context, label, MPS_SPACE_HOST, patches, &program->patches));
        sort_patches(draft, program);
        MPS_TRY(MPS_MOVE(context, label, patches, &program->patches));
    }
    if (draft->runs.count > 0)
        MPS_TRY(MPS_UPLOAD(context, label, draft->runs.count, draft->runs.data, &program->runs));
    MPS_TRY(MPS_MOVE(context, label, levels + 1, &program->levels));
    MPS_TRY(MPS_MOVE(context, label, draft->sums.count, &program->sums));
    return MPS_MOVE(context, label, terms, &program->terms);
}

mps_status mps_draft_finish(mps_draft *draft, int64_t copies_in, int64_t copies_out,
                            mps_lu_program *program) {
    *program = (mps_lu_program){0};
    const mps_status status =
        draft->status == MPS_SUCCESS ? sort_tasks(draft, program) : draft->status;
    const mps_list lists[] = {draft->sums, draft->terms,      draft->patches,
                              draft->runs, draft->sum_levels, draft->patch_levels};
    for (size_t k = 0; k < sizeof lists / sizeof *lists; k++)
        mps_memory_free(draft->context, lists[k].data);
    if (status != MPS_SUCCESS) {
        mps_lu_program_free(draft->context, program);
        return status;
    }
    program->loads[0] = (mps_lu_load){copies_in, copies_in};
    program->loads[program->level_count - 1] = (mps_lu_load){copies_out, copies_out};
    for (int32_t level = 0; level < program->level_count; level++)
        program->products += program->loads[level].products;
    return MPS_SUCCESS;
}

void mps_lu_program_free(mps_context *context, mps_lu_program *program) {
    void *const blocks[] = {program->levels,  program->sums, program->terms,
                            program->patches, program->runs, program->loads};
    for (size_t k = 0; k < sizeof blocks / sizeof *blocks; k++)
        mps_memory_free(context, blocks[k]);
    *program = (mps_lu_program){0};
}
