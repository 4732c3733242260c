/* Raw memory, the allocator, the workspace, and views with their mirrors and subviews. */
#include "exec/fixtures.h"

static void raw_memory_is_counted_and_copied_in_each_space(void) {
    for (mps_space space = MPS_SPACE_DEFAULT; space <= MPS_SPACE_PINNED; space++) {
        void *block = NULL;
        if (space == MPS_SPACE_DEVICE && !on_gpu()) {
            FAILS(mps_memory_allocate(context, "raw", space, 1, 1, &block), MPS_ERROR_SPACE, "GPU");
            continue;
        }
        const mps_space counted = on_gpu() ? space : MPS_SPACE_HOST;
        OK(mps_memory_allocate(context, "raw", space, 25, 4, &block));
        CHECK((uintptr_t)block % 64 == 0 && mps_memory_get_usage(context, counted).bytes == 100);
        char text[6] = "";
        OK(mps_memory_copy(context, block, space, "hello", MPS_SPACE_HOST, sizeof text));
        OK(mps_memory_copy(context, text, MPS_SPACE_HOST, block, space, sizeof text));
        CHECK(strcmp(text, "hello") == 0);
        mps_memory_free(context, block);
        const mps_memory_usage usage = mps_memory_get_usage(context, counted);
        CHECK(usage.bytes == 0 && usage.peak_bytes == 100);
    }
}

static void impossible_sizes_are_refused(void) {
    void *block = NULL;
    FAILS(mps_memory_allocate(context, "a", MPS_SPACE_DEFAULT, -1, 1, &block), MPS_ERROR_ARGUMENT,
          "negative");
    FAILS(mps_memory_allocate(context, "a", MPS_SPACE_DEFAULT, INT64_MAX, 2, &block),
          MPS_ERROR_LIMIT, "overflow");
    mps_view view;
    mps_view_spec spec = {"huge", .rank = 2, .extent = {INT64_C(1) << 32, INT64_C(1) << 32}};
    FAILS(mps_view_create(context, &spec, &view), MPS_ERROR_LIMIT, "huge");
    spec.rank = 5;
    FAILS(mps_view_create(context, &spec, &view), MPS_ERROR_ARGUMENT, "rank 5");
}

/* Makes a view and its mirror, and copies the view's transpose onto it, which needs workspace. */
static mps_status turn_in_place(void) {
    const mps_view_spec spec = {"square", .rank = 2, .extent = {5, 5}};
    mps_view view;
    mps_view mirror = {0};
    mps_status status = mps_view_create(context, &spec, &view);
    if (status == MPS_SUCCESS)
        status = mps_view_mirror(&view, &mirror);
    mps_view turned = view;
    turned.stride[0] = 1;
    turned.stride[1] = 5;
    if (status == MPS_SUCCESS)
        status = mps_view_copy(context, &view, &turned);
    mps_view_destroy(&mirror);
    mps_view_destroy(&view);
    return status;
}

static void each_failed_allocation_is_reported_and_leaks_nothing(void) {
    int nth = 0;
    for (;; nth++) {
        fail_allocation(nth);
        const mps_status status = turn_in_place();
        if (!fail_allocation(-1))
            break;
        FAILS(status, MPS_ERROR_MEMORY, "out of");
        mps_memory_trim(context);
        CHECK(live_blocks() == 0);
    }
    CHECK(nth >= 4);
}

static void workspace_is_kept_until_trimmed(void) {
    OK(turn_in_place());
    const mps_memory_usage before = mps_memory_get_usage(context, MPS_SPACE_DEFAULT);
    OK(turn_in_place());
    CHECK(before.bytes > 0);
    CHECK(mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations == before.allocations + 1);
    mps_memory_trim(context);
    CHECK(live_blocks() == 0);
}

static void views_start_zeroed_in_either_layout_and_mirrors_match(void) {
    const int64_t strides[][MPS_MAX_RANK] = {{60, 20, 5, 1}, {1, 2, 6, 24}};
    for (mps_layout layout = MPS_LAYOUT_RIGHT; layout <= MPS_LAYOUT_LEFT; layout++) {
        const mps_view_spec spec = {"box", MPS_INT32, 4, {2, 3, 4, 5}, .layout = layout};
        mps_view view;
        OK(mps_view_create(context, &spec, &view));
        mps_view mirror = fetch(&view);
        CHECK(memcmp(view.stride, strides[layout], sizeof view.stride) == 0);
        CHECK(memcmp(mirror.stride, view.stride, sizeof view.stride) == 0);
        CHECK((mirror.data != view.data) == on_gpu());
        const int32_t zeros[120] = {0};
        CHECK(memcmp(mirror.data, zeros, sizeof zeros) == 0);
        CHECK(&MPS_AT(int32_t, mirror, 1, 2, 3, 4) == (int32_t *)mirror.data + 119);
        FAILS(mps_view_mirror(&view, &view), MPS_ERROR_ARGUMENT, "\"box\" would lose its memory");
        mps_view_destroy(&mirror);
        mps_view_destroy(&view);
    }
}

static void subviews_share_their_parents_elements(void) {
    mps_view grid = new_view("grid", MPS_INT64, 5, 4);
    mps_view rows;
    mps_view column;
    OK(mps_view_slice(context, &grid, 0, 4, -1, -2, &rows));
    OK(mps_view_select(context, &rows, 1, 3, &column));
    CHECK(column.rank == 1 && column.extent[0] == 3 && column.stride[0] == -8 && !column.owned);
    const int64_t seven = 7;
    OK(mps_view_fill(context, &column, &seven));
    for (int64_t k = 0; k < 20; k++)
        CHECK(integer_at(&grid, k) == (k % 8 == 3 ? 7 : 0));
    OK(mps_view_slice(context, &grid, 1, 4, 4, 1, &rows));
    CHECK(rows.extent[1] == 0);
    FAILS(mps_view_slice(context, &grid, 0, 0, 6, 1, &rows), MPS_ERROR_ARGUMENT, "of extent 5");
    FAILS(mps_view_slice(context, &grid, 0, 0, 0, 0, &rows), MPS_ERROR_ARGUMENT, "by 0");
    FAILS(mps_view_select(context, &grid, 2, 0, &rows), MPS_ERROR_ARGUMENT, "no axis 2");
    FAILS(mps_view_select(context, &grid, 1, 4, &rows), MPS_ERROR_ARGUMENT, "the index 4");
    mps_view_destroy(&grid);
}

static void borrowed_memory_stays_the_callers(void) {
    int64_t data[6] = {0};
    const mps_view_spec spec = {"odd",        MPS_INT64, 1, {3}, MPS_SPACE_HOST, MPS_LAYOUT_STRIDED,
                                .stride = {2}};
    mps_view view;
    FAILS(mps_view_borrow(context, &spec, NULL, &view), MPS_ERROR_ARGUMENT, "NULL data");
    OK(mps_view_borrow(context, &spec, data + 1, &view));
    OK(mps_view_fill(context, &view, &(int64_t){9}));
    mps_view_destroy(&view);
    CHECK(memcmp(data, (int64_t[]){0, 9, 0, 9, 0, 9}, sizeof data) == 0);
}

const test_case test_cases[] = {
    TEST_CASE(raw_memory_is_counted_and_copied_in_each_space),
    TEST_CASE(impossible_sizes_are_refused),
    TEST_CASE(each_failed_allocation_is_reported_and_leaks_nothing),
    TEST_CASE(workspace_is_kept_until_trimmed),
    TEST_CASE(views_start_zeroed_in_either_layout_and_mirrors_match),
    TEST_CASE(subviews_share_their_parents_elements),
    TEST_CASE(borrowed_memory_stays_the_callers),
    TEST_END,
};
