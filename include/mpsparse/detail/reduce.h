/* What the macros for reductions and scans stamp. Not an interface. */
#ifndef MPSPARSE_DETAIL_REDUCE_H
#define MPSPARSE_DETAIL_REDUCE_H

#include <mpsparse/detail/launch.h>

enum {
    MPS_SCAN_GROUP = 32 /* tiles in a group, and groups in a row: what one warp reads at once */
};

/* The 64-bit words of a GPU scan's board: a ticket counter, then a notice for each tile and group.
 */
MPS_INLINE int64_t mps_scan_board_words(int64_t tiles, size_t value_size) {
    return 1 + (tiles + tiles / MPS_SCAN_GROUP + 2) * (int64_t)((value_size + 3) / 4);
}

#ifdef __CUDACC__
#include <mpsparse/detail/reduce.cuh>
#else
#define MPS_DEVICE_REDUCE_(name, args_type, reducer, domain)
#define MPS_DEVICE_SCAN_(name, args_type, reducer)
#endif

/* clang-format off */
#define MPS_UNTYPED_REDUCER_(name, reducer)                                                        \
    static void name##_identity_(void *value_) {                                                   \
        reducer##_identity((reducer##_value *)value_);                                             \
    }                                                                                              \
    static void name##_join_(void *into_, const void *other_) {                                    \
        reducer##_join((reducer##_value *)into_, (const reducer##_value *)other_);                 \
    }

#define MPS_REDUCE_(name, args_type, reducer, domain, args, joined, ...)                          \
    MPS_INLINE void name##_body(const args_type *args, MPS_PARAMETERS_##domain(__VA_ARGS__),       \
                                reducer##_value *joined);                                         \
    MPS_VISIT_ void name##_visit(const void *args_, mps_point at_, void *partial_) {               \
        name##_body((const args_type *)args_, MPS_PLACE_##domain(at_),                             \
                    (reducer##_value *)partial_);                                                  \
    }                                                                                              \
    static void name##_chunk(const mps_work *work_, const void *args_, const mps_chunk *chunk_) {  \
        const args_type copy_ = *(const args_type *)args_;                                         \
        reducer##_value partial_ = *(reducer##_value *)chunk_->partial;                            \
        mps_host_walk(MPS_DOMAIN_##domain, name##_visit, work_, &copy_, chunk_, &partial_);        \
        *(reducer##_value *)chunk_->partial = partial_;                                            \
    }                                                                                              \
    MPS_UNTYPED_REDUCER_(name, reducer)                                                            \
    MPS_DEVICE_REDUCE_(name, args_type, reducer, MPS_DOMAIN_##domain)                              \
    static const mps_kernel name = {                                                               \
        #name, MPS_PARALLEL_REDUCE, MPS_DOMAIN_##domain, name##_chunk,                             \
        sizeof(reducer##_value), name##_identity_, name##_join_,                                   \
        MPS_DEVICE_CODE_(name##_device, name##_finish, MPS_BLOCK_THREADS, 0)};                     \
    MPS_INLINE void name##_body(MPS_UNUSED_ const args_type *args,                                 \
                                MPS_PARAMETERS_##domain(__VA_ARGS__), reducer##_value *joined)

/* name_run is the textbook scan, which a host thread runs on a chunk and a lone GPU thread on all. */
#define MPS_SCAN_(name, args_type, reducer, args, i)                                               \
    typedef args_type name##_args_;                                                                \
    typedef reducer##_value name##_value_;                                                         \
    MPS_INLINE name##_value_ name##_term(const args_type *args, MPS_PARAMETERS_RANGE(i));          \
    MPS_INLINE void name##_output(const args_type *, int64_t, name##_value_, name##_value_);       \
    MPS_INLINE void name##_run(const args_type *args_, int64_t begin_, int64_t end_,               \
                               bool outputs_, name##_value_ *partial_) {                           \
        name##_value_ through_ = *partial_;                                                        \
        for (int64_t i_ = begin_; i_ < end_; i_++) {                                               \
            const name##_value_ before_ = through_, term_ = name##_term(args_, i_);                \
            reducer##_join(&through_, &term_);                                                     \
            if (outputs_)                                                                          \
                name##_output(args_, i_, before_, through_);                                       \
        }                                                                                          \
        *partial_ = through_;                                                                      \
    }                                                                                              \
    static void name##_chunk(const mps_work *work_, const void *args_, const mps_chunk *chunk_) {  \
        const args_type copy_ = *(const args_type *)args_;                                         \
        const int64_t begin_ = work_->begin[2] + chunk_->begin;                                    \
        const int64_t end_ = work_->begin[2] + chunk_->end;                                        \
        if (chunk_->outputs)                                                                       \
            name##_run(&copy_, begin_, end_, true, (name##_value_ *)chunk_->partial);              \
        else                                                                                       \
            name##_run(&copy_, begin_, end_, false, (name##_value_ *)chunk_->partial);             \
    }                                                                                              \
    MPS_UNTYPED_REDUCER_(name, reducer)                                                            \
    MPS_DEVICE_SCAN_(name, args_type, reducer)                                                     \
    static const mps_kernel name = {                                                               \
        #name, MPS_PARALLEL_SCAN, MPS_DOMAIN_RANGE, name##_chunk,                                  \
        sizeof(reducer##_value), name##_identity_, name##_join_,                                   \
        MPS_DEVICE_CODE_(name##_device, NULL, mps_scan_shape<name##_value_>::threads,              \
                         mps_scan_shape<name##_value_>::tile)};                                    \
    MPS_INLINE name##_value_ name##_term(MPS_UNUSED_ const args_type *args, MPS_PARAMETERS_RANGE(i))
/* clang-format on */

#endif
