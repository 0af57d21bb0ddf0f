#include "codec/frame.h"

#include "kernels/deflate_runs.h"

#include <isa-l/crc.h>
#include <png.h>

static const uint8_t zlib_header[] = {0x78, 0x01};
static const uint8_t idat[] = {'I', 'D', 'A', 'T'};

size_t tx_frame_start(const struct tx_coding *coding)
{
    return tx_coding_is_png(coding) ? 4 + sizeof idat : sizeof zlib_header;
}

/* Fills in the length, type and CRC around `size` bytes of data. */
static void frame_idat(uint8_t *start, size_t size)
{
    png_save_uint_32(start, (png_uint_32)size);
    memcpy(start + 4, idat, sizeof idat);
    png_save_uint_32(start + 8 + size, crc32_gzip_refl(0, start + 4, sizeof idat + size));
}

void tx_frame_chunk(const struct tx_coding *coding, uint64_t bits, struct tx_chunk *chunk)
{
    uint8_t *blocks = chunk->bytes.data + tx_frame_start(coding);
    size_t size = (bits + 7) / 8;
    if (bits % 8)
        blocks[size - 1] &= (1 << bits % 8) - 1;

    if (!tx_coding_is_png(coding)) {
        memcpy(chunk->bytes.data, zlib_header, sizeof zlib_header);
        png_save_uint_32(blocks + size, chunk->adler);
    } else {
        if (bits % 8) {
            /* An empty stored block reaches a byte's end: three zero bits, and a length of 0. */
            blocks[size] = 0;
            size = (bits + 3 + 7) / 8;
            memcpy(blocks + size, (uint8_t[]){0, 0, 0xff, 0xff}, 4);
            size += 4;
        }
        frame_idat(chunk->bytes.data, size);
    }
    chunk->size = tx_frame_start(coding) + size + 4;
    chunk->mask_size = 0;
}

void tx_frame_stream_ends(struct tx_chunk *chunk, bool first, bool last, uint32_t adler)
{
    static const uint8_t empty_final_block[] = {0x03, 0x00};
    uint8_t *data = chunk->bytes.data + 4 + sizeof idat;
    size_t size = png_get_uint_32(chunk->bytes.data);
    chunk->size -= size;
    if (first) {
        memmove(data + sizeof zlib_header, data, size);
        memcpy(data, zlib_header, sizeof zlib_header);
        size += sizeof zlib_header;
    }
    if (last) {
        memcpy(data + size, empty_final_block, sizeof empty_final_block);
        png_save_uint_32(data + size + sizeof empty_final_block, adler);
        size += sizeof empty_final_block + sizeof adler;
    }
    frame_idat(chunk->bytes.data, size);
    chunk->size += size;
}
