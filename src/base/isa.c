#include "base/isa.h"

#include <string.h>

const char *const tx_isa_names[] = {"portable", "avx2", "avx512"};

enum tx_isa tx_isa_widest(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return TX_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return TX_ISA_AVX2;
#endif
    return TX_ISA_PORTABLE;
}

enum tx_isa tx_isa_chosen(void)
{
    const struct tx_context *context = tx_context();
    return context->limits_isa ? context->widest_isa : tx_isa_widest();
}

bool tx_isa_choose(const char *name, struct tx_error *err)
{
    for (enum tx_isa isa = TX_ISA_PORTABLE; isa <= TX_ISA_AVX512; isa++) {
        if (strcmp(name, tx_isa_names[isa]) != 0)
            continue;
        if (isa > tx_isa_widest())
            return tx_fail_usage(err, "TEXEL_ISA: this processor cannot run %s", name);
        tx_context()->limits_isa = true;
        tx_context()->widest_isa = isa;
        return true;
    }
    return tx_fail_usage(err, "TEXEL_ISA: '%s' is not one of portable, avx2, avx512", name);
}
