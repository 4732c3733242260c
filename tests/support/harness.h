/* The frame of every test program. A test file defines `test_cases`; the harness supplies main:
 *
 *     test_crs_product host|cuda [case ...]
 *
 * Each case gets a fresh context on that back end, and fails if it leaves memory allocated. The
 * program exits with 77, a skip, if the back end is missing or every case skipped. */
#ifndef MPS_TESTS_HARNESS_H
#define MPS_TESTS_HARNESS_H

#include <CUnit/CUnit.h>
#include <mpsparse.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct test_case {
    const char *name;
    void (*run)(void);
} test_case;

#define TEST_CASE(function)                                                                        \
    { #function, function }
#define TEST_END                                                                                   \
    { NULL, NULL }
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

extern const test_case test_cases[];

/* The running case's context. */
extern mps_context *context;

bool on_gpu(void);

/* The options that `context` was made with: its back end, and an allocator that counts blocks. */
mps_context_options test_options(void);

/* Replaces `context`. All of the old one's objects must be gone. */
void reopen_context(const mps_context_options *options);

/* Reopens `context` on the next instruction set that this machine has, counting in `*index`:
 * `for (int isa = 0; next_isa(&isa);)`. On a GPU, or if MPS_ISA is set, the loop runs once. */
bool next_isa(int *index);

/* Blocks that the test allocator has handed out and not got back. */
int64_t live_blocks(void);

/* Makes the nth allocation from now fail, counting from 0; -1 stops that. Returns whether the
 * failure that was set before has happened. */
bool fail_allocation(int64_t nth);

/* Until the case ends, the test allocator reuses freed device blocks. That spares a case of very
 * many allocations the driver's time. Only for a case with one thread. */
void recycle_device_blocks(void);

/* Reports the running case as skipped. The case returns after calling it. */
void skip_case(const char *reason);

/* Whether MPS_TEST_LARGE=1 asks for the tests that take minutes or gigabytes. */
bool wants_large_tests(void);

/* Sets a line that is printed with any failure, to say which point of a sweep it is. */
__attribute__((format(printf, 1, 2))) void describe_case(const char *format, ...);

bool check_that(bool holds, const char *text, const char *file, int line, bool fatal);
void check_status(mps_status got, mps_status expected, const char *words, const char *text,
                  const char *file, int line);

/* CHECK goes on after a failure; the others end the case. */
#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__, false)
#define REQUIRE(condition) check_that(condition, #condition, __FILE__, __LINE__, true)
#define OK(call) check_status(call, MPS_SUCCESS, NULL, #call, __FILE__, __LINE__)
/* The call fails with `status`, and the context's message contains `words`. */
#define FAILS(call, status, words) check_status(call, status, words, #call, __FILE__, __LINE__)

#ifdef __cplusplus
}
#endif

#endif
