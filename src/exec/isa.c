/* Picks the host's instruction set at run time. */
#include "exec/context.h"
#include <stdlib.h>
#include <string.h>

const char *mps_isa_name(mps_target isa) {
#ifdef __aarch64__
    static const char *const names[MPS_TARGETS] = {"neon", "avx2", "avx512", "cuda"};
#else
    static const char *const names[MPS_TARGETS] = {"baseline", "avx2", "avx512", "cuda"};
#endif
    return names[isa];
}

bool mps_target_is_built(mps_target target) {
    static const bool built[MPS_TARGETS] = {
        [MPS_TARGET_BASELINE] = true,
#ifdef MPS_HAVE_AVX2
        [MPS_TARGET_AVX2] = true,
#endif
#ifdef MPS_HAVE_AVX512
        [MPS_TARGET_AVX512] = true,
#endif
#ifdef MPS_HAVE_CUDA
        [MPS_TARGET_CUDA] = true,
#endif
    };
    return built[target];
}

static bool processor_has(mps_target isa) {
#ifdef __x86_64__
    if (isa == MPS_TARGET_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == MPS_TARGET_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
    return isa == MPS_TARGET_BASELINE;
}

static bool is_named(mps_target isa, const char *name) {
    return strcmp(name, mps_isa_name(isa)) == 0 ||
           (isa == MPS_TARGET_BASELINE && strcmp(name, "baseline") == 0);
}

mps_status mps_isa_select(mps_context *context, const char *name) {
    const char *origin = name ? "isa" : "MPS_ISA";
    if (!name)
        name = getenv("MPS_ISA");
    const bool widest = !name || !*name;
    for (int candidate = MPS_TARGET_AVX512; candidate >= MPS_TARGET_BASELINE; candidate--) {
        const mps_target isa = (mps_target)candidate;
        const bool usable = mps_target_is_built(isa) && processor_has(isa);
        if (widest ? !usable : !is_named(isa, name))
            continue;
        if (!usable)
            return MPS_FAIL(context, MPS_ERROR_NO_DEVICE, "%s is \"%s\", which this %s lacks",
                            origin, name, processor_has(isa) ? "build" : "processor");
        context->isa = isa;
        return MPS_SUCCESS;
    }
    return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is \"%s\"; expected %s, avx2 or avx512",
                    origin, name, mps_isa_name(MPS_TARGET_BASELINE));
}
