#include "codec/chunk.h"

#include "codec/predictor.h"
#include "kernels/png_filter.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>

bool tx_deflate_chunk(const struct tx_coding *coding, const uint8_t *samples, size_t row_size,
                      int rows, struct tx_chunk *chunk, struct tx_error *err)
{
    bool png = coding->prediction <= TX_PREDICT_PNG_NONE;
    size_t size = (row_size + png) * rows;
    size_t bound = size + size / 8 + 1024;
    if (!tx_buffer_reserve(&chunk->bytes, bound + size + ISAL_DEF_LVL1_DEFAULT + 64, err))
        return false;
    uint8_t *filtered = chunk->bytes.data + bound;
    const struct tx_predictor_ops *ops = TX_ISA_PICK(tx_predictor);
    for (int y = 0; y < rows; y++) {
        const uint8_t *src = samples + y * row_size;
        uint8_t *dst = filtered + y * (row_size + png) + png;
        if (coding->prediction == TX_PREDICT_PNG) {
            dst[-1] = TX_PNG_SUB;
            ops->apply_left(dst, src, row_size, 1, coding->sample_size * coding->channels);
            ops->swap_bytes(dst, dst, row_size, coding->sample_size);
        } else if (coding->prediction == TX_PREDICT_PNG_NONE) {
            dst[-1] = TX_PNG_NONE;
            ops->swap_bytes(dst, src, row_size, coding->sample_size);
        } else if (coding->prediction == TX_PREDICT_TIFF_LEFT) {
            ops->apply_left(dst, src, row_size, coding->sample_size, coding->channels);
        } else if (coding->prediction == TX_PREDICT_TIFF_FLOAT) {
            ops->apply_float(dst, src, row_size, coding->sample_size, coding->channels);
        } else {
            memcpy(dst, src, row_size);
        }
    }
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = chunk->bytes.data + tx_round_up((int64_t)(bound + size), 64);
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream.next_in = filtered;
    stream.avail_in = (uint32_t)size;
    stream.next_out = chunk->bytes.data + (png ? 8 : 0);
    stream.avail_out = (uint32_t)bound - 12;
    stream.flush = png ? FULL_FLUSH : NO_FLUSH;
    stream.end_of_stream = !png;
    stream.gzip_flag = png ? IGZIP_DEFLATE : IGZIP_ZLIB;
    if (isal_deflate_stateless(&stream) != COMP_OK)
        return tx_fail(err, "cannot compress");
    chunk->size = stream.total_out;
    chunk->mask_size = 0;
    chunk->filtered_size = size;
    chunk->adler = libdeflate_adler32(1, filtered, size);
    if (png) {
        uint8_t *out = chunk->bytes.data;
        png_save_uint_32(out, stream.total_out);
        memcpy(out + 4, "IDAT", 4);
        png_save_uint_32(out + 8 + chunk->size, crc32_gzip_refl(0, out + 4, chunk->size + 4));
        chunk->size += 12;
    }
    return true;
}
