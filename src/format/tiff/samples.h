/* Samples as TIFF packs them in a row, to and from the layout of base/image.h. */
#pragma once

#include "base/image.h"

struct tx_packing {
    enum tx_type type; /* in memory */
    int bits;          /* in the file; only integers may be wider than `type` */
    int samples;       /* of a texel in the packed row */
    int channels;      /* of a texel in memory, of which the samples are the first */
    int scale;         /* a sample in memory is the stored number times this */
    bool big_endian; /* for samples of 3, 5, 6 or 7 bytes; the others are in the machine's order */
};

/* The factor by which an image's samples are held above their stored numbers. */
int tx_packing_scale(const struct tx_image *image);

/* Whether the first channel is held as the opposite of its stored numbers. */
static inline bool tx_is_held_inverted(const struct tx_image *image)
{
    return image->min_is_white && image->model == TX_MODEL_GREY && image->bits < 8;
}

/* Takes a value of such a channel from either form to the other. */
double tx_inverted(const struct tx_image *image, double value);
void tx_invert_texels(const struct tx_image *image, uint8_t *texels, size_t count);

static inline size_t tx_packed_size(const struct tx_packing *packing, int texels)
{
    return ((size_t)texels * (size_t)packing->samples * (size_t)packing->bits + 7) / 8;
}

/* Whether a packed row is the same bytes as a row in memory. */
static inline bool tx_packing_is_plain(const struct tx_packing *packing)
{
    return packing->bits == 8 * tx_type_size(packing->type) &&
           packing->samples == packing->channels;
}

/* Unpacks `texels` texels that start `skip` bits into `src`, which lies in a tx_buffer. */
bool tx_unpack_row(const struct tx_packing *packing, const uint8_t *src, size_t skip, int texels,
                   uint8_t *dst, struct tx_error *err);

/* Odd depths are packed from the highest bit down. */
void tx_pack_row(const struct tx_packing *packing, const uint8_t *src, int texels, uint8_t *dst);
