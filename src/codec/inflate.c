#include "codec/inflate.h"

#include "kernels/target.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

struct tx_inflater {
    struct inflate_state state;
    tx_inflate_source *source;
    void *context;
    uint8_t input[1 << 16];
};

bool tx_inflater_open(tx_inflate_source *source, void *context, struct tx_inflater **inflater,
                      struct tx_error *err)
{
    struct tx_inflater *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    isal_inflate_init(&self->state);
    self->state.crc_flag = ISAL_ZLIB;
    self->source = source;
    self->context = context;
    *inflater = self;
    return true;
}

/* Gives up to `size` bytes, fewer only at the end of the stream. */
static bool pull(struct tx_inflater *self, uint8_t *dst, uint32_t size, struct tx_error *err)
{
    struct inflate_state *state = &self->state;
    state->next_out = dst;
    state->avail_out = size;
    for (;;) {
        int status = isal_inflate(state);
        if (status == ISAL_INCORRECT_CHECKSUM)
            return tx_fail(err, "corrupt: the compressed data fails its checksum");
        if (status != ISAL_DECOMP_OK)
            return tx_fail(err, "corrupt: the compressed data is not valid Deflate");
        if (state->avail_out == 0 || state->block_state == ISAL_BLOCK_FINISH)
            return true;
        size_t count;
        if (!self->source(self->context, self->input, sizeof self->input, &count, err))
            return false;
        if (count == 0)
            return tx_fail(err, "truncated: the compressed data ends too soon");
        state->next_in = self->input;
        state->avail_in = (uint32_t)count;
    }
}

bool tx_inflater_read(struct tx_inflater *inflater, uint8_t *dst, size_t size, struct tx_error *err)
{
    for (size_t done = 0; done < size; done += 1U << 30) {
        if (!pull(inflater, dst + done, (uint32_t)TX_MIN(size - done, 1U << 30), err))
            return false;
        if (inflater->state.avail_out)
            return tx_fail(err, "corrupt: the compressed data holds too few samples");
    }
    return true;
}

bool tx_inflater_finish(struct tx_inflater *inflater, struct tx_error *err)
{
    uint8_t surplus[4096];
    while (inflater->state.block_state != ISAL_BLOCK_FINISH)
        if (!pull(inflater, surplus, sizeof surplus, err))
            return false;
    return true;
}

void tx_inflater_close(struct tx_inflater *inflater)
{
    free(inflater);
}

struct span {
    const uint8_t *data;
    size_t size;
};

static bool read_span(void *context, uint8_t *data, size_t capacity, size_t *size,
                      struct tx_error *)
{
    struct span *span = context;
    *size = TX_MIN(capacity, span->size);
    memcpy(data, span->data, *size);
    span->data += *size;
    span->size -= *size;
    return true;
}

bool tx_inflate(const uint8_t *src, size_t src_size, uint8_t *dst, size_t dst_size,
                struct tx_error *err)
{
    struct span span = {src, src_size};
    struct tx_inflater *inflater;
    if (!tx_inflater_open(read_span, &span, &inflater, err))
        return false;
    bool ok = tx_inflater_read(inflater, dst, dst_size, err) && tx_inflater_finish(inflater, err);
    tx_inflater_close(inflater);
    return ok;
}

bool tx_find_last_block(const uint8_t *src, size_t src_size, uint64_t *start, uint64_t *end,
                        struct tx_error *err)
{
    /* What zlib's data_type tells after each call: see inflate() in zlib.h. */
    enum { UNUSED_BITS = 63, IN_LAST_BLOCK = 64, BETWEEN_BLOCKS = 128 };
    uint8_t discarded[1 << 16];
    z_stream stream = {.next_in = src, .avail_in = (uInt)src_size};
    int status = inflateInit(&stream);
    inflateValidate(&stream, false);
    for (*end = 0; status == Z_OK && !*end;) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_BLOCK);
        if (stream.data_type & BETWEEN_BLOCKS)
            *(stream.data_type & IN_LAST_BLOCK ? end : start) =
                8 * stream.total_in - (stream.data_type & UNUSED_BITS);
    }
    inflateEnd(&stream);
    return *end || tx_fail(err, "cannot compress: %s", zError(status));
}
