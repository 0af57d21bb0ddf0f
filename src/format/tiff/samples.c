#include "format/tiff/samples.h"

#include <endian.h>

#define EVERY_BYTE UINT64_C(0x0101010101010101)

int tx_packing_scale(const struct tx_image *image)
{
    return image->type == TX_U8 && tx_is_packed_grey(image) ? 255 / ((1 << image->bits) - 1) : 1;
}

/* All the bits of a sample; a signed one's reach to the top of its byte. */
static uint8_t all_bits(const struct tx_image *image)
{
    return image->type == TX_I8 ? UINT8_MAX : (uint8_t)tx_image_full_scale(image);
}

double tx_inverted(const struct tx_image *image, double value)
{
    return (image->type == TX_I8 ? -1 : all_bits(image)) - value;
}

void tx_invert_texels(const struct tx_image *image, uint8_t *texels, size_t count)
{
    uint8_t bits = all_bits(image);
    size_t step = image->channels;
    if (step == 1)
        for (size_t i = 0; i < count; i++)
            texels[i] ^= bits;
    else
        for (size_t i = 0; i < count; i++)
            texels[i * step] ^= bits;
}

TX_KERNEL void copy_fixed(uint8_t *dst, size_t dst_step, const uint8_t *src, size_t src_step,
                          size_t size, int count)
{
#pragma GCC unroll 8
    for (int i = 0; i < count; i++)
        memcpy(dst + i * dst_step, src + i * src_step, size);
}

/* Copies `count` pieces of `size` bytes. The common sizes get loops of their own. */
static void copy_spaced(uint8_t *dst, size_t dst_step, const uint8_t *src, size_t src_step,
                        size_t size, int count)
{
    if (dst_step == src_step && size == src_step)
        memcpy(dst, src, size * count);
    else if (size == 1)
        copy_fixed(dst, dst_step, src, src_step, 1, count);
    else if (size == 2)
        copy_fixed(dst, dst_step, src, src_step, 2, count);
    else if (size == 3)
        copy_fixed(dst, dst_step, src, src_step, 3, count);
    else if (size == 4)
        copy_fixed(dst, dst_step, src, src_step, 4, count);
    else
        copy_fixed(dst, dst_step, src, src_step, size, count);
}

/* Multiplying lays copies of the byte 9 bits apart, so that each bit in turn, from the highest,
 * lands on top of a byte. */
static uint64_t spread_bits(uint8_t byte)
{
    return byte * UINT64_C(0x8040201008040201) >> 7 & EVERY_BYTE;
}

/* The inverse, from the lowest bit of each byte. */
static uint8_t gather_bits(uint64_t word)
{
    return (uint8_t)((word & EVERY_BYTE) * UINT64_C(0x8040201008040201) >> 56);
}

static bool is_one_bit(const struct tx_packing *packing)
{
    return packing->bits == 1 && packing->channels == 1 && packing->type == TX_U8;
}

/* Samples run from the highest bit down, unless they are whole bytes in the other order. */
static uint64_t get_bits(const struct tx_packing *packing, const uint8_t *src, size_t position)
{
    int bits = packing->bits, skip = (int)(position % 8);
    uint64_t word;
    memcpy(&word, src + position / 8, sizeof word);
    if (bits == 64)
        return word;
    if (bits % 8 == 0 && !packing->big_endian)
        return word & ((UINT64_C(1) << bits) - 1);
    word = be64toh(word) << skip | src[position / 8 + 8] >> (8 - skip);
    return word >> (64 - bits);
}

/* One sign bit, 7 of exponent and 16 of fraction. */
static float float_from_24_bits(uint32_t bits)
{
    int exponent = (int)(bits >> 16 & 0x7f), fraction = (int)(bits & 0xffff);
    float magnitude = exponent == 0x7f ? (fraction ? NAN : INFINITY)
                      : exponent == 0  ? ldexpf((float)fraction, -62 - 16)
                                       : ldexpf((float)(0x10000 + fraction), exponent - 63 - 16);
    return bits >> 23 ? -magnitude : magnitude;
}

TX_KERNEL bool unpack_any(const struct tx_packing *packing, const uint8_t *src, size_t position,
                          int texels, uint8_t *dst, size_t size)
{
    const struct tx_packing p = *packing;
    uint64_t sign = tx_type_is_signed_integer(p.type) ? UINT64_C(1) << (p.bits - 1) : 0;
    uint64_t shift = sign ? UINT64_C(1) << 31 : 0, excess = 0;
    for (int x = 0; x < texels; x++, dst += p.channels * size) {
        for (int s = 0; s < p.samples; s++, position += p.bits) {
            uint64_t value = ((get_bits(&p, src, position) ^ sign) - sign) * p.scale;
            if (p.type == TX_F32)
                value = tx_float_bits(float_from_24_bits((uint32_t)value));
            excess |= (value + shift) >> 32;
            memcpy(dst + s * size, &value, size);
        }
    }
    return excess == 0;
}

bool tx_unpack_row(const struct tx_packing *packing, const uint8_t *src, size_t skip, int texels,
                   uint8_t *dst, struct tx_error *err)
{
    size_t size = tx_type_size(packing->type), stored = packing->samples * size;
    if ((size_t)packing->bits == 8 * size) {
        copy_spaced(dst, packing->channels * size, src + skip / 8, stored, stored, texels);
        return true;
    }
    if (is_one_bit(packing) && skip % 8 == 0) {
        for (uint64_t scale = packing->scale; texels >= 8; texels -= 8, dst += 8, skip += 8)
            memcpy(dst, &(uint64_t){spread_bits(src[skip / 8]) * scale}, 8);
    }
    bool fits = size == 1   ? unpack_any(packing, src, skip, texels, dst, 1)
                : size == 2 ? unpack_any(packing, src, skip, texels, dst, 2)
                            : unpack_any(packing, src, skip, texels, dst, 4);
    return fits ||
           tx_fail(err, "its %d-bit integers do not all fit in 32 bits, the widest supported",
                   packing->bits);
}

TX_KERNEL void pack_any(const struct tx_packing *packing, const uint8_t *src, int texels,
                        uint8_t *dst, size_t size)
{
    const struct tx_packing p = *packing;
    uint64_t pending = 0, mask = (UINT64_C(1) << p.bits) - 1;
    int pending_bits = 0;
    for (int x = 0; x < texels; x++, src += p.channels * size) {
        for (int s = 0; s < p.samples; s++) {
            uint32_t value = 0;
            memcpy(&value, src + s * size, size);
            if (p.scale > 1)
                value = (value + p.scale / 2) / p.scale;
            pending = pending << p.bits | (value & mask);
            for (pending_bits += p.bits; pending_bits >= 8; pending_bits -= 8)
                *dst++ = (uint8_t)(pending >> (pending_bits - 8));
        }
    }
    if (pending_bits)
        *dst = (uint8_t)(pending << (8 - pending_bits));
}

void tx_pack_row(const struct tx_packing *packing, const uint8_t *src, int texels, uint8_t *dst)
{
    size_t size = tx_type_size(packing->type), stored = packing->samples * size;
    if ((size_t)packing->bits == 8 * size) {
        copy_spaced(dst, stored, src, packing->channels * size, stored, texels);
        return;
    }
    if (is_one_bit(packing)) {
        /* From 128 up a scaled sample rounds to 1. */
        for (int shift = packing->scale > 1 ? 7 : 0; texels >= 8; texels -= 8, src += 8) {
            uint64_t word;
            memcpy(&word, src, sizeof word);
            *dst++ = gather_bits(word >> shift);
        }
    }
    if (size == 1)
        pack_any(packing, src, texels, dst, 1);
    else if (size == 2)
        pack_any(packing, src, texels, dst, 2);
    else
        pack_any(packing, src, texels, dst, 4);
}
