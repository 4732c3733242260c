# What the scripts share: installing packages, the virtual environment, and building.
# shellcheck shell=bash

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
PATH=$PATH:/usr/local/cuda/bin

# Debian's and Ubuntu's names. PACKAGE=PROGRAM is not needed if the program is there already.
build_packages=(build-essential=g++ make=make cmake=cmake libsuitesparse-dev)
# shellcheck disable=SC2034
test_packages=("${build_packages[@]}" ccache=ccache ninja-build=ninja pkg-config=pkg-config
               libcunit1-dev libopenblas-dev libsundials-dev libopenmpi-dev openmpi-bin locales python3-venv)

say() {
    printf '==> %s\n' "$*" >&2
}

install_packages() {
    local missing=() package
    for package in "$@"; do
        [[ $package == *=* ]] && command -v "${package#*=}" >/dev/null && continue
        package=${package%=*}
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        say "This needs your system's equivalents of these Debian packages: ${missing[*]}"
        return 0
    fi
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}"
}

install_python() {
    say "Installing into $venv: $*"
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# The architectures of this machine's GPUs as CMake names them, or nothing.
gpu_architectures() {
    { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
        sed -nE 's/^([0-9]+)\.([0-9])$/\1\2/p' | sort -u | paste -sd ';'
}

# Sets `cuda_options`, to build for $CUDAARCHS or else for this machine's GPUs alone. With neither,
# it builds for the architecture given, or without CUDA if that is empty.
choose_cuda() {
    local architectures=${CUDAARCHS:-$(gpu_architectures)}
    cuda_options=(-DMPS_CUDA=OFF)
    if ! command -v nvcc >/dev/null; then
        [[ -z $architectures ]] || say "The GPU needs the CUDA toolkit's nvcc; building for the CPU"
    elif [[ -n ${architectures:=$1} ]]; then
        cuda_options=(-DMPS_CUDA=ON "-DCMAKE_CUDA_COMPILER=$(command -v nvcc)"
                      "-DCMAKE_CUDA_ARCHITECTURES=$architectures")
    fi
}

# configure FOLDER [CMAKE OPTION ...], after choose_cuda. $CMAKE_ARGS adds options.
configure() {
    local more
    read -ra more <<<"${CMAKE_ARGS:-}"
    cmake -S "$root" -B "$root/$1" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
        "${cuda_options[@]}" "${@:2}" "${more[@]}" >&2
}

# build FOLDER [CMAKE --build OPTION ...]
build() {
    say "Building in $root/$1"
    cmake --build "$root/$1" --parallel "$cores" "${@:2}" >&2
}
