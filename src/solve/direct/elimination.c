/* Writes Crout's elimination as a program. For each pivot k in turn, and each i and j after it,
 *
 *     u_kj = a_kj - sum of l_km u_mj        l_ik = (a_ik - sum of l_im u_mk) / u_kk
 *
 * over the m < k where both factors have an entry. A lone pivot gets a sum for each entry, and a
 * panel gets patches. The two formulas mirror each other, so one text serves both sides. */
#include "solve/direct/draft.h"
#include "solve/direct/shape.h"

/* L by rows, or U by columns. */
typedef struct factor {
    mps_csr lines;
    int64_t first_slot;
    mps_csr crossings; /* the lines that cross each pivot */
    int32_t *entry_of; /* each crossing's entry in `lines` */
} factor;

/* Entries [at, end) of a line. */
typedef struct span {
    int64_t at, end;
} span;

typedef struct writer {
    const mps_lu_shape *shape;
    mps_draft draft;
    factor sides[2];
    int32_t *ready; /* the level that completes each slot */
    int32_t level;  /* the last that the open task has to wait for */
} writer;

static void wait_for(writer *w, int64_t slot) {
    w->level = (int32_t)mps_max(w->level, w->ready[slot]);
}

/* Ends the open task's waiting, and returns its level. */
static int32_t close_level(writer *w) {
    const int32_t level = w->level + 1;
    w->level = 0;
    return level;
}

/* Advances to the first entry at or after a pivot, by doubling steps and then halving ones, and
 * says whether it is at that pivot. A full row thus costs a sparse column little. */
static bool seek(const factor *f, span *line, int64_t pivot) {
    const int32_t *pivots = f->lines.column_indices;
    int64_t step = 1;
    for (; line->at + step <= line->end && pivots[line->at + step - 1] < pivot; step *= 2)
        line->at += step;
    for (step /= 2; step > 0; step /= 2)
        if (line->at + step <= line->end && pivots[line->at + step - 1] < pivot)
            line->at += step;
    return line->at < line->end && pivots[line->at] == pivot;
}

/* What the k-th line of the panel from pivot `first` holds before that panel. */
static span own_span(const factor *f, int64_t first, int64_t k) {
    return (span){f->lines.row_offsets[first + k], f->lines.row_offsets[first + k + 1] - k};
}

/* What the line of a crossing holds before it. */
static span crossing_span(const factor *f, int64_t crossing) {
    return (span){f->lines.row_offsets[f->crossings.column_indices[crossing]],
                  f->entry_of[crossing]};
}

/* Adds a term for each pivot that a line of one side and a line of the other have in common. */
static void add_terms(writer *w, int side, span line, span cross) {
    const bool swaps = line.end - line.at > cross.end - cross.at;
    const factor *shorter = &w->sides[side ^ swaps], *longer = &w->sides[side ^ !swaps];
    span walked = swaps ? cross : line, searched = swaps ? line : cross;
    for (; walked.at < walked.end && searched.at < searched.end; walked.at++)
        if (seek(longer, &searched, shorter->lines.column_indices[walked.at])) {
            const int64_t a = shorter->first_slot + walked.at, b = longer->first_slot + searched.at;
            mps_draft_add_term(&w->draft, a, b);
            wait_for(w, a);
            wait_for(w, b);
        }
}

static void add_sum(writer *w, int64_t target, int64_t pivot) {
    if (pivot == LU_KEEP && !mps_draft_has_terms(&w->draft))
        return;
    if (pivot >= 0)
        wait_for(w, pivot);
    w->ready[target] = close_level(w);
    mps_draft_add_sum(&w->draft, target, pivot, w->ready[target]);
}

/* The crossings of pivot k by lines from `first_line` to the end of its block. */
static span crossings_of(const writer *w, const factor *f, int64_t k, int64_t first_line) {
    const int32_t *lines = f->crossings.column_indices, *block_start = w->shape->block_start;
    span found = {f->crossings.row_offsets[k], f->crossings.row_offsets[k + 1]};
    while (found.at < found.end && lines[found.at] < first_line)
        found.at++;
    while (found.at < found.end && block_start[lines[found.end - 1]] != block_start[k])
        found.end--;
    return found;
}

static void eliminate_pivot(writer *w, int64_t k) {
    add_terms(w, LU_LOWER, own_span(&w->sides[LU_LOWER], k, 0),
              own_span(&w->sides[LU_UPPER], k, 0));
    add_sum(w, k, LU_INVERT);
    for (int side = LU_LOWER; side <= LU_UPPER; side++) {
        const factor *f = &w->sides[side];
        for (span c = crossings_of(w, f, k, k + 1); c.at < c.end; c.at++) {
            add_terms(w, side, crossing_span(f, c.at), own_span(&w->sides[!side], k, 0));
            add_sum(w, f->first_slot + f->entry_of[c.at], side == LU_LOWER ? k : LU_KEEP);
        }
    }
}

/* The slots at which lines enter the panel from `pivot`. Returns whether any of them does. */
static bool find_slots(const writer *w, const factor *f, span *lines, int64_t pivot,
                       int32_t *slots) {
    bool any = false;
    for (int i = 0; i < LU_PANEL; i++) {
        const bool enters = seek(f, &lines[i], pivot);
        slots[i] = (int32_t)(enters ? f->first_slot + lines[i].at : mps_lu_zero_slot(w->shape));
        any |= enters;
    }
    return any;
}

/* The first pivot that any of the lines has left, or -1. */
static int64_t next_pivot(const factor *f, const span *lines) {
    int64_t pivot = INT64_MAX;
    for (int i = 0; i < LU_PANEL; i++)
        if (lines[i].at < lines[i].end)
            pivot = mps_min(pivot, f->lines.column_indices[lines[i].at]);
    return pivot < INT64_MAX ? pivot : -1;
}

/* Adds a run for each earlier panel that some of the lines and some of the crosses enter. */
static void add_runs(writer *w, int side, span *lines, span *crosses) {
    const factor *f = &w->sides[side], *other = &w->sides[!side];
    for (int64_t pivot = next_pivot(f, lines); pivot >= 0; pivot = next_pivot(f, lines)) {
        mps_lu_run run;
        int64_t next = mps_lu_end_of(w->shape, w->shape->panel_start, pivot);
        run.length = (int32_t)(next - pivot);
        if (find_slots(w, other, crosses, pivot, run.cross)) {
            find_slots(w, f, lines, pivot, run.line);
            mps_draft_add_run(&w->draft, &run, (int32_t)mps_lu_zero_slot(w->shape));
            for (int i = 0; i < LU_PANEL; i++) {
                wait_for(w, run.line[i]);
                wait_for(w, run.cross[i]);
            }
        } else {
            next = next_pivot(other, crosses);
        }
        if (next < 0)
            return;
        find_slots(w, f, lines, next, run.line);
    }
}

/* Adds the patch whose lines, of this side, hold `lines` before they enter the panel. */
static void add_patch(writer *w, int side, mps_lu_patch patch, span *lines) {
    const factor *f = &w->sides[side], *other = &w->sides[!side];
    span crosses[LU_PANEL] = {{0}};
    for (int i = 0; i < patch.lines; i++)
        patch.line[i] = (int32_t)(f->first_slot + lines[i].end);
    for (int j = 0; j < patch.width; j++) {
        crosses[j] = own_span(other, patch.pivot, j);
        patch.cross[j] = (int32_t)(other->first_slot + crosses[j].end);
    }
    /* F takes no part in the elimination. */
    for (int i = 0; i < LU_PANEL; i++)
        seek(f, &lines[i], w->shape->block_start[patch.pivot]);
    add_runs(w, side, lines, crosses);
    wait_for(w, patch.pivot);
    const int32_t level = close_level(w);
    mps_draft_add_patch(&w->draft, patch, level);
    /* Later tasks read the diagonal patch only along with its first pivot. */
    if (patch.side == LU_DIAGONAL)
        w->ready[patch.pivot] = level;
    else
        for (int i = 0; i < patch.lines; i++)
            for (int j = 0; j < patch.width; j++)
                w->ready[patch.line[i] + j] = level;
}

static void eliminate_panel(writer *w, int32_t first, uint8_t width) {
    mps_lu_patch patch = {.pivot = first, .side = LU_DIAGONAL, .lines = width, .width = width};
    span own[LU_PANEL] = {{0}};
    for (int i = 0; i < width; i++)
        own[i] = own_span(&w->sides[LU_LOWER], first, i);
    add_patch(w, LU_LOWER, patch, own);
    for (patch.side = LU_LOWER; patch.side <= LU_UPPER; patch.side++) {
        const factor *f = &w->sides[patch.side];
        for (span c = crossings_of(w, f, first, first + width); c.at < c.end; c.at += LU_PANEL) {
            span lines[LU_PANEL] = {{0}};
            patch.lines = (uint8_t)mps_min(c.end - c.at, LU_PANEL);
            for (int i = 0; i < patch.lines; i++)
                lines[i] = crossing_span(f, c.at + i);
            add_patch(w, patch.side, patch, lines);
        }
    }
}

static mps_status write_tasks(writer *w) {
    mps_context *context = w->draft.context;
    const mps_lu_shape *shape = w->shape;
    for (factor *f = w->sides; f < w->sides + 2; f++)
        MPS_TRY(mps_csr_transpose(context, &f->lines, &f->crossings, &f->entry_of));
    MPS_TRY(
        MPS_ALLOCATE_ZEROED(context, "LU levels", MPS_SPACE_HOST, mps_lu_slots(shape), &w->ready));
    for (int64_t first = 0; first < shape->rows && w->draft.status == MPS_SUCCESS;) {
        const int64_t end = mps_lu_end_of(shape, shape->panel_start, first);
        if (end == first + 1)
            eliminate_pivot(w, first);
        else
            eliminate_panel(w, (int32_t)first, (uint8_t)(end - first));
        first = end;
    }
    return w->draft.status;
}

mps_status mps_lu_write_elimination(mps_context *context, const mps_lu_shape *shape,
                                    mps_lu_program *program) {
    writer w = {.shape = shape,
                .draft = {.context = context},
                .sides = {{.lines = shape->lower, .first_slot = mps_lu_lower_slot(shape)},
                          {.lines = shape->upper, .first_slot = mps_lu_upper_slot(shape)}}};
    w.draft.status = write_tasks(&w);
    for (factor *f = w.sides; f < w.sides + 2; f++) {
        mps_csr_free(context, &f->crossings);
        mps_memory_free(context, f->entry_of);
    }
    mps_memory_free(context, w.ready);
    return mps_draft_finish(&w.draft, mps_lu_slots(shape), 0, program);
}
