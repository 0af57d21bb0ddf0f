/* TIFF's predictors, a row at a time. `size` counts bytes and is a whole number of texels, each of
 * `channels` samples of 1, 2, 4 or 8 bytes. Nothing outside the rows is touched, and they need no
 * alignment. Call them as TX_ISA_PICK(tx_predictor)->undo_left(...). */
#pragma once

#include "base/isa.h"

#include <stddef.h>
#include <stdint.h>

struct tx_predictor_ops {
    /* Predictor 2, on samples in the machine's byte order. To undo it, `dst` may be `src`. */
    void (*apply_left)(uint8_t *dst, const uint8_t *src, size_t size, int sample_size,
                       int channels);
    void (*undo_left)(uint8_t *dst, const uint8_t *src, size_t size, int sample_size, int channels);

    /* Predictor 3. Samples are in the machine's byte order, whatever the file's. The rows must not
     * overlap, and undoing it spoils `src`. */
    void (*apply_float)(uint8_t *dst, const uint8_t *src, size_t size, int sample_size,
                        int channels);
    void (*undo_float)(uint8_t *dst, uint8_t *src, size_t size, int sample_size, int channels);

    /* Reverses the bytes of each sample. `dst` may be `src`. */
    void (*swap_bytes)(uint8_t *dst, const uint8_t *src, size_t size, int sample_size);
};

TX_ISA_DECLARE(struct tx_predictor_ops, tx_predictor);
