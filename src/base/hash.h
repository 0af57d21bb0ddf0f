/* CRC-64 (ECMA-182, reflected, as in xz). Resume records store these, so it can never change. */
#pragma once

#include <isa-l/crc64.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t tx_hash(uint64_t before, const void *data, size_t size)
{
    return crc64_ecma_refl(before, data, size);
}

/* Includes the final NUL, so that texts in a row cannot run together. */
static inline uint64_t tx_hash_text(uint64_t before, const char *text)
{
    return tx_hash(before, text, strlen(text) + 1);
}
