/* Opening contexts, their settings and environment variables, and streams. */
#include "exec/fixtures.h"
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_refused(mps_context_options options, mps_status status, const char *words) {
    mps_context *made = context;
    mps_message why = {""};
    return mps_context_create(&options, &made, &why) == status && !made && strstr(why.text, words);
}

static void bad_options_are_refused_with_their_cause(void) {
    mps_context_options options = test_options();
    options.threads = -1;
    CHECK(is_refused(options, MPS_ERROR_ARGUMENT, "threads is -1"));
    options = test_options();
    options.allocator.release = NULL;
    CHECK(is_refused(options, MPS_ERROR_ARGUMENT, "allocator"));
    options = test_options();
    options.device = MPS_DEVICE_CUDA;
    options.gpu = 999;
    CHECK(is_refused(options, MPS_ERROR_NO_DEVICE, "no GPU"));
}

static void the_environment_picks_the_instruction_set(void) {
    const mps_context_options options = test_options();
    setenv("MPS_ISA", "mmx", 1);
    CHECK(is_refused(options, MPS_ERROR_ARGUMENT, "MPS_ISA is \"mmx\""));
    setenv("MPS_ISA", "baseline", 1);
    reopen_context(&options);
    unsetenv("MPS_ISA");
    char text[512] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    mps_context_print(context, stream);
    fclose(stream);
    CHECK(strstr(text, "3 threads, baseline") || strstr(text, "3 threads, neon"));
}

typedef struct {
    mps_view a;
    int delay;
} step_args;

MPS_KERNEL(step_up, step_args, args, i) {
    const int64_t old = MPS_AT(int64_t, args->a, i);
    for (int k = 0; k < args->delay; k++)
        mps_atomic_exchange(&MPS_AT(int64_t, args->a, i), old);
    MPS_AT(int64_t, args->a, i) = old + i;
}

static void the_environment_turns_on_the_serial_switch_for_the_library_too(void) {
    const mps_context_options options = test_options();
    setenv("MPS_SERIAL", "yes", 1);
    CHECK(is_refused(options, MPS_ERROR_ARGUMENT, "expected 0 or 1"));
    setenv("MPS_SERIAL", "1", 1);
    reopen_context(&options);
    unsetenv("MPS_SERIAL");
    mps_view view = new_view("a", MPS_INT64, 100000, 1);
    for (int64_t serial = 1; serial >= 0; serial--) {
        OK(mps_view_fill(context, &view, &serial));
        CHECK((threads_launched() == 1) == serial && holds_sequence(&view, serial, 0));
        OK(mps_context_set_serial(context, false));
    }
    mps_view_destroy(&view);
}

static void work_stays_in_order_when_the_stream_changes(void) {
    void *streams[2] = {NULL, NULL};
#ifdef __CUDACC__
    for (int k = 0; k < 2 && on_gpu(); k++)
        REQUIRE(cudaStreamCreateWithFlags((cudaStream_t *)&streams[k], cudaStreamNonBlocking) ==
                cudaSuccess);
#endif
    if (!on_gpu())
        FAILS(mps_context_set_stream(context, streams), MPS_ERROR_ARGUMENT, "takes no stream");
    step_args args = {new_view("a", MPS_INT64, 64, 1), 500};
    mps_timer timer;
    OK(mps_timer_start(context, &timer));
    for (int k = 0; k < 6; k++) {
        OK(mps_context_set_stream(context, streams[k % 2]));
        OK(mps_parallel_for(context, NULL, mps_range(0, 64), &step_up, &args));
    }
    OK(mps_context_set_stream(context, NULL));
    CHECK(holds_sequence(&args.a, 0, 6));
    double seconds = 0;
    OK(mps_timer_read(&timer, &seconds));
    CHECK(seconds > 0);
    mps_view_destroy(&args.a);
#ifdef __CUDACC__
    for (int k = 0; k < 2 && on_gpu(); k++)
        cudaStreamDestroy((cudaStream_t)streams[k]);
#endif
}

static void a_view_can_be_destroyed_after_its_context(void) {
    const mps_context_options options = test_options();
    mps_view view = new_view("late", MPS_INT64, 10, 1);
    reopen_context(&options);
    CHECK(live_blocks() > 0);
    mps_view_destroy(&view);
    CHECK(live_blocks() == 0);
}

static bool fills_on_several_threads(const mps_view *view, int64_t value) {
    return mps_view_fill(context, view, &value) == MPS_SUCCESS && threads_launched() > 1 &&
           MPS_AT(int64_t, *view, view->extent[0] - 1) == value;
}

static void threads_work_on_both_sides_of_a_fork(void) {
    if (on_gpu()) {
        skip_case("CUDA does not survive a fork");
        return;
    }
    const unsigned seconds_until_hung = 60;
    mps_view view = new_view("a", MPS_INT64, 100000, 1);
    CHECK(fills_on_several_threads(&view, 1));
    alarm(2 * seconds_until_hung);
    const pid_t child = fork();
    if (child == 0) {
        alarm(seconds_until_hung);
        _exit(!fills_on_several_threads(&view, 2));
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    CHECK(fills_on_several_threads(&view, 3));
    alarm(0);
    mps_view_destroy(&view);
}

const test_case test_cases[] = {
    TEST_CASE(bad_options_are_refused_with_their_cause),
    TEST_CASE(the_environment_picks_the_instruction_set),
    TEST_CASE(the_environment_turns_on_the_serial_switch_for_the_library_too),
    TEST_CASE(work_stays_in_order_when_the_stream_changes),
    TEST_CASE(a_view_can_be_destroyed_after_its_context),
    TEST_CASE(threads_work_on_both_sides_of_a_fork),
    TEST_END,
};
