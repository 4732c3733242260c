/* What labels give: the bounds check's messages, and the table of time and memory. */
#define MPS_CHECK_BOUNDS
#include "exec/fixtures.h"
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    mps_view a;
    int64_t column;
} poke_args;

MPS_KERNEL(poke, poke_args, args, i) {
    MPS_AT(int64_t, args->a, i, args->column) = 3 * i + args->column;
}

static void a_bad_access_is_named_and_changes_nothing(void) {
    poke_args args = {new_view("grid", MPS_INT64, 10, 3), 0};
    for (args.column = 0; args.column < 3; args.column++)
        OK(mps_parallel_for(context, NULL, mps_range(0, 10), &poke, &args));
    FAILS(mps_parallel_for(context, "wide", mps_range(4, 5), &poke, &args), MPS_ERROR_ARGUMENT,
          "\"wide\": the index (4, 3) is outside the view \"grid\" of extents (10, 3)");
    args.column = 1;
    FAILS(mps_parallel_for(context, NULL, mps_range(-1, 10), &poke, &args), MPS_ERROR_ARGUMENT,
          "(-1, 1)");
    OK(mps_parallel_for(context, NULL, mps_range(0, 10), &poke, &args));
    CHECK(holds_sequence(&args.a, 0, 1));

    mps_view mirror = fetch(&args.a);
    MPS_AT(int64_t, mirror, 10, 0) = 1;
    FAILS(mps_context_fence(context), MPS_ERROR_ARGUMENT, "outside a kernel");
    if (on_gpu()) {
        const poke_args on_host = {mirror, 0};
        FAILS(mps_parallel_for(context, NULL, mps_range(0, 1), &poke, &on_host), MPS_ERROR_SPACE,
              "\"grid\" is out of reach of the GPU");
    }
    mps_view_destroy(&mirror);
    args.a.dtype = MPS_FLOAT32;
    FAILS(mps_parallel_for(context, NULL, mps_range(0, 1), &poke, &args), MPS_ERROR_TYPE,
          "float32");
    mps_view_destroy(&args.a);
}

/* A thread with a context of its own, whose launches should all end with `expected`. */
typedef struct {
    mps_context *context;
    poke_args args;
    mps_status expected;
    int surprises;
} guest;

static void *poke_repeatedly(void *state) {
    guest *self = (guest *)state;
    for (int k = 0; k < 100; k++)
        self->surprises += mps_parallel_for(self->context, NULL, mps_range(0, 10), &poke,
                                            &self->args) != self->expected;
    return NULL;
}

static void contexts_on_separate_threads_get_only_their_own_errors(void) {
    const mps_context_options options = test_options();
    guest careful = {context, {new_view("a", MPS_INT64, 10, 3), 2}, MPS_SUCCESS, 0};
    guest careless = {NULL, {new_view("b", MPS_INT64, 10, 3), 3}, MPS_ERROR_ARGUMENT, 0};
    OK(mps_context_create(&options, &careless.context, NULL));
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, poke_repeatedly, &careless) == 0);
    poke_repeatedly(&careful);
    pthread_join(thread, NULL);
    CHECK(careful.surprises == 0 && careless.surprises == 0);
    mps_context_destroy(careless.context);
    mps_view_destroy(&careful.args.a);
    mps_view_destroy(&careless.args.a);
}

static void the_profile_counts_time_and_memory_by_label(void) {
    poke_args args = {new_view("kept %s", MPS_INT64, 100, 1), 0};
    OK(mps_parallel_for(context, "100%n", mps_range(0, 100), &poke, &args));
    OK(mps_profile_start(context));
    mps_view first = new_view("passing", MPS_INT64, 50, 1);
    mps_view second = new_view("passing", MPS_INT64, 25, 1);
    mps_view_destroy(&first);
    mps_view_destroy(&second);
    for (int k = 0; k < 2; k++)
        OK(mps_parallel_for(context, "100%n", mps_range(0, 100), &poke, &args));
    OK(mps_view_fill(context, &args.a, &args.column));
    const mps_profile_entry timed = mps_profile_find(context, "100%n");
    const mps_profile_entry passing = mps_profile_find(context, "passing");
    CHECK(timed.launches == 2 && timed.seconds > 0);
    CHECK(passing.peak_bytes == 600 && passing.bytes == 0);
    CHECK(mps_profile_find(context, "kept %s").bytes == 800);
    CHECK(mps_profile_find(context, "deep copy").launches == 1);

    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    mps_profile_print(context, stream);
    fclose(stream);
    const char *alive = strstr(text, "still alive");
    CHECK(strstr(text, "100%n") && alive && strstr(alive, "kept %s") && !strstr(alive, "passing"));
    mps_view_destroy(&args.a);
    mps_profile_stop(context);
    CHECK(mps_profile_find(context, "100%n").launches == 0);
}

static void the_environment_prints_the_profile_when_the_context_ends(void) {
    const mps_context_options options = test_options();
    setenv("MPS_PROFILE", "1", 1);
    reopen_context(&options);
    unsetenv("MPS_PROFILE");
    poke_args args = {new_view("forgotten", MPS_INT64, 100, 1), 0};
    OK(mps_parallel_for(context, "timed", mps_range(0, 100), &poke, &args));

    FILE *log = tmpfile();
    const int saved = dup(STDERR_FILENO);
    REQUIRE(log && saved >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0);
    reopen_context(&options);
    dup2(saved, STDERR_FILENO);
    close(saved);
    char text[4096] = "";
    CHECK(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    fclose(log);
    const char *alive = strstr(text, "still alive");
    CHECK(strstr(text, "timed") && alive && strstr(alive, "forgotten"));
    mps_view_destroy(&args.a);
}

static void labels_past_the_limit_share_a_row(void) {
    OK(mps_profile_start(context));
    for (int k = 0; k < 1005; k++) {
        char label[16];
        void *block = NULL;
        snprintf(label, sizeof label, "%d", k);
        OK(mps_memory_allocate(context, label, MPS_SPACE_HOST, k + 1, 1, &block));
        mps_memory_free(context, block);
    }
    CHECK(mps_profile_find(context, "999").peak_bytes == 1000);
    CHECK(mps_profile_find(context, "(other labels)").peak_bytes == 1005);
}

const test_case test_cases[] = {
    TEST_CASE(a_bad_access_is_named_and_changes_nothing),
    TEST_CASE(contexts_on_separate_threads_get_only_their_own_errors),
    TEST_CASE(the_profile_counts_time_and_memory_by_label),
    TEST_CASE(the_environment_prints_the_profile_when_the_context_ends),
    TEST_CASE(labels_past_the_limit_share_a_row),
    TEST_END,
};
