/* Runs a file's cases under CUnit, each on a fresh context whose allocations are counted. */
#include "support/harness.h"
#include <CUnit/Basic.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_SKIPPED = 77,
    THREADS = 3 /* several, and no divisor of the usual sizes */
};

mps_context *context;

static mps_device device;
static _Atomic int64_t blocks;
static _Atomic int64_t allocations_before_failure = -1;
static bool allocation_failed;
static int failed_allocations;
static int skipped;
static char description[512];

/* Freed device blocks that are kept for reuse. All work is on one stream, so a block's next user
 * comes after its last. */
static struct {
    void *block;
    size_t bytes;
} spare[1024];
static int spares;
static bool is_recycling;

void recycle_device_blocks(void) {
    is_recycling = true;
}

static void stop_recycling(void) {
    for (is_recycling = false; spares > 0; spares--)
        mps_system_allocator().release(NULL, MPS_SPACE_DEVICE, spare[spares - 1].block,
                                       spare[spares - 1].bytes);
}

static void *find_block(mps_space space, size_t bytes) {
    for (int k = 0; space == MPS_SPACE_DEVICE && k < spares; k++)
        if (spare[k].bytes == bytes) {
            void *block = spare[k].block;
            spare[k] = spare[--spares];
            return block;
        }
    return mps_system_allocator().allocate(NULL, space, bytes);
}

static void *allocate(void *state, mps_space space, size_t bytes) {
    (void)state;
    if (allocations_before_failure >= 0 && allocations_before_failure-- == 0) {
        allocation_failed = true;
        failed_allocations++;
        return NULL;
    }
    void *block = find_block(space, bytes);
    blocks += block != NULL;
    if (block && space != MPS_SPACE_DEVICE) /* NaNs, which betray a read of unwritten memory */
        memset(block, 0xff, bytes < 1 << 24 ? bytes : 1 << 24);
    return block;
}

static void release(void *state, mps_space space, void *block, size_t bytes) {
    blocks--;
    if (is_recycling && space == MPS_SPACE_DEVICE && spares < COUNT_OF(spare)) {
        spare[spares].block = block;
        spare[spares++].bytes = bytes;
    } else {
        mps_system_allocator().release(state, space, block, bytes);
    }
}

int64_t live_blocks(void) {
    return blocks;
}

bool fail_allocation(int64_t nth) {
    const bool failed = allocation_failed;
    allocation_failed = false;
    allocations_before_failure = nth;
    return failed;
}

bool on_gpu(void) {
    return device == MPS_DEVICE_CUDA;
}

mps_context_options test_options(void) {
    return (mps_context_options){
        .device = device, .threads = THREADS, .allocator = {allocate, release, NULL}};
}

static mps_status replace_context(const mps_context_options *options, mps_message *why) {
    mps_context *fresh = NULL;
    const mps_status status = mps_context_create(options, &fresh, why);
    if (status == MPS_SUCCESS) {
        mps_context_destroy(context);
        context = fresh;
    }
    return status;
}

void reopen_context(const mps_context_options *options) {
    mps_message why = {""};
    check_that(replace_context(options, &why) == MPS_SUCCESS, why.text, __FILE__, __LINE__, true);
}

bool next_isa(int *index) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    if (on_gpu() || getenv("MPS_ISA"))
        return (*index)++ == 0;
    mps_context_options options = test_options();
    while (*index < COUNT_OF(names)) {
        options.isa = names[(*index)++];
        if (replace_context(&options, NULL) == MPS_SUCCESS)
            return true;
    }
    return false;
}

void skip_case(const char *reason) {
    printf("SKIPPED (%s) ", reason);
    skipped++;
}

bool wants_large_tests(void) {
    const char *setting = getenv("MPS_TEST_LARGE");
    return setting && strcmp(setting, "1") == 0;
}

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description, sizeof description, format, arguments);
    va_end(arguments);
}

bool check_that(bool holds, const char *text, const char *file, int line, bool fatal) {
    char message[2048];
    if (!holds)
        snprintf(message, sizeof message, "%s [%s; %s]", text, description,
                 on_gpu() ? "cuda" : mps_context_get_info(context).isa);
    CU_assertImplementation(holds, (unsigned)line, holds ? "" : message, file, "", fatal);
    return holds;
}

void check_status(mps_status got, mps_status expected, const char *words, const char *text,
                  const char *file, int line) {
    const char *error = mps_context_error(context);
    const bool holds = got == expected && (!words || strstr(error, words));
    char message[1400] = "";
    if (!holds)
        snprintf(message, sizeof message, "%.700s gave \"%s\": %s", text, mps_status_text(got),
                 got == MPS_SUCCESS ? "" : error);
    check_that(holds, message, file, line, true);
}

static void open_case(void) {
    const mps_context_options options = test_options();
    description[0] = '\0';
    blocks = 0;
    replace_context(&options, NULL);
}

static void close_case(void) {
    fail_allocation(-1);
    const bool device_is_sound = mps_context_fence(context) == MPS_SUCCESS;
    check_that(device_is_sound, mps_context_error(context), __FILE__, __LINE__, false);
    mps_context_destroy(context);
    context = NULL;
    stop_recycling();
    CU_ASSERT_EQUAL(live_blocks(), 0);
}

static bool is_selected(const char *name, int count, char **names) {
    for (int k = 0; k < count; k++)
        if (strcmp(name, names[k]) == 0)
            return true;
    return count == 0;
}

int main(int argc, char **argv) {
    if (argc < 2 || (strcmp(argv[1], "host") != 0 && strcmp(argv[1], "cuda") != 0)) {
        fprintf(stderr, "usage: %s host|cuda [case ...]\n", argv[0]);
        return 2;
    }
    device = strcmp(argv[1], "cuda") == 0 ? MPS_DEVICE_CUDA : MPS_DEVICE_CPU;
    const mps_context_options options = test_options();
    mps_message why;
    if (replace_context(&options, &why) != MPS_SUCCESS) {
        printf("%s: %s\n", on_gpu() ? "SKIPPED" : "FAILED", why.text);
        return on_gpu() ? EXIT_SKIPPED : 1;
    }

    CU_initialize_registry();
    CU_pSuite suite =
        CU_add_suite_with_setup_and_teardown(argv[1], NULL, NULL, open_case, close_case);
    int cases = 0;
    for (const test_case *test = test_cases; test->name; test++)
        if (is_selected(test->name, argc - 2, argv + 2))
            cases += CU_add_test(suite, test->name, test->run) != NULL;
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    const bool failed = CU_get_number_of_failure_records() > 0 || cases == 0;
    CU_cleanup_registry();
    if (failed_allocations > 0)
        printf("Allocations made to fail: %d\n", failed_allocations);
    if (failed)
        return 1;
    return skipped == cases ? EXIT_SKIPPED : 0;
}
