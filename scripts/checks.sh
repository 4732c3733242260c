# What the scripts that build the tests in another way share.
# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ -z ${MPS_TEST_MATRICES:-} ]] || MPS_TEST_MATRICES=$(realpath "$MPS_TEST_MATRICES")
# Build folders side by side share what they compile alike, such as all of the CUDA code.
export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root
export CMAKE_GENERATOR=Ninja
# Tests run side by side with several threads each, which must not spin while they wait.
export OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1
cuda_options=(-DMPS_CUDA=OFF)

# shellcheck disable=SC2034
clang_packages=(clang-14=clang-14 libclang-rt-14-dev libomp-14-dev llvm-14)

# build_tests FOLDER C_FLAGS [CMAKE OPTION ...]
build_tests() {
    configure "$1" -DMPS_BUILD_TESTS=ON "-DCMAKE_C_FLAGS_RELEASE=$2" "${@:3}"
    build "$1"
}

# build_sanitized gcc|clang FOLDER [CMAKE OPTION ...]
build_sanitized() {
    local compiler=(-DCMAKE_C_COMPILER=gcc)
    [[ $1 == gcc ]] || compiler=(-DCMAKE_C_COMPILER=clang-14 -DMPS_BUILD_FUZZERS=ON)
    build_tests "$2" "-O1 -g1" -DMPS_SANITIZE=ON -DMPS_BUILD_EXAMPLES=OFF "${compiler[@]}" \
        "${@:3}"
}

# run_tests FOLDER [CTEST OPTION ...]
run_tests() {
    ctest --test-dir "$root/$1" --parallel "$cores" --output-on-failure --no-tests=error "${@:2}"
}
