/* Stokhos as a host peer: KokkosSparse::spmv on MP vectors of a fixed length, its fastest storage.
 * It runs on Kokkos's serial back end, so compare it with one thread. */
#include "product/peer.h"

#include <Stokhos_Sacado_Kokkos_MP_Vector.hpp>

#include <Kokkos_CrsMatrix_MP_Vector.hpp>
#include <functional>

using space = Kokkos::Serial;
using product = std::function<void()>;

/* The MP vectors lie over the operands' own arrays, which have members innermost as they do. */
template <int members> static product bind_product(const product_operands &job) {
    using scalar = Sacado::MP::Vector<Stokhos::StaticFixedStorage<int, double, members, space>>;
    using matrix = KokkosSparse::CrsMatrix<scalar, int, space, void, int>;
    using array = Kokkos::View<scalar *, Kokkos::LayoutLeft, space>;
    static_assert(sizeof(scalar) == members * sizeof(double));
    const mps_csr &csr = job.csr;
    Kokkos::View<int *, Kokkos::LayoutLeft, space> offsets("offsets", csr.rows + 1);
    std::copy_n(csr.row_offsets, csr.rows + 1, offsets.data());
    const typename matrix::index_type columns(const_cast<int *>(csr.column_indices), csr.entries);
    const typename matrix::values_type values((scalar *)job.values.data, csr.entries, members);
    const matrix a("A", csr.rows, csr.columns, csr.entries, values, offsets, columns);
    const array x((scalar *)job.x.data, csr.columns, members);
    const array y((scalar *)job.y.data, csr.rows, members);
    return [=] { KokkosSparse::spmv("N", 1.0, a, x, 0.0, y); };
}

template <int... lengths> static product bind_any(const product_operands &job) {
    product bound;
    ((job.values.extent[1] == lengths ? void(bound = bind_product<lengths>(job)) : void()), ...);
    return bound;
}

static bool prepare(product_operands *job) {
    static const Kokkos::ScopeGuard kokkos;
    const bool suits = job->values.dtype == MPS_FLOAT64 && job->op == MPS_OP_NONE &&
                       job->x.extent[MPS_COLUMNS] == 1;
    product *bound = new product(suits ? bind_any<4, 8, 16, 32, 64>(*job) : product());
    job->state = bound;
    return bool(*bound);
}

static mps_status multiply(void *state) {
    (*(product *)((product_operands *)state)->state)();
    return MPS_SUCCESS;
}

static void release(product_operands *job) {
    delete (product *)job->state;
}

const product_peer product_stokhos = {"Stokhos", false, 1, prepare, multiply, release};
