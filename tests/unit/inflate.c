/* The inflater gives back what zlib and libdeflate were given, and refuses what zlib refuses. */
#include "codec/inflate.h"

#include "codec/trial.h"
#include "tests/unit/expect.h"

#include <libdeflate.h>
#include <zlib.h>

static struct tx_error err;
static uint64_t state;

struct stream {
    uint8_t *data;
    size_t size, used;
};

static size_t random_below(size_t limit)
{
    return tx_trial_random(&state) % limit;
}

/* Changes level and strategy on the way, which gives blocks of every type and size. */
static struct stream deflate_with_zlib(uint8_t *bytes, size_t size)
{
    size_t capacity = 2 * size + 1000;
    struct stream result = {.data = allocate(capacity)};
    z_stream stream = {.next_out = result.data, .avail_out = (uInt)capacity};
    EXPECT(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS, 1 + (int)random_below(9), 0) == Z_OK);
    for (stream.next_in = bytes; stream.total_in < size;) {
        EXPECT(deflateParams(&stream, (int)random_below(5), (int)random_below(Z_FIXED + 1)) ==
               Z_OK);
        size_t piece = 100 + random_below(size);
        stream.avail_in = (uInt)TX_MIN(piece, size - stream.total_in);
        EXPECT(deflate(&stream, random_below(2) ? Z_SYNC_FLUSH : Z_BLOCK) == Z_OK);
    }
    EXPECT(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    result.size = stream.total_out;
    deflateEnd(&stream);
    return result;
}

static struct stream deflate_with_libdeflate(const uint8_t *bytes, size_t size)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1 + case_number % 6);
    size_t capacity = libdeflate_zlib_compress_bound(compressor, size);
    struct stream result = {.data = allocate(capacity)};
    result.size = libdeflate_zlib_compress(compressor, bytes, size, result.data, capacity);
    libdeflate_free_compressor(compressor);
    return result;
}

static bool read_in_pieces(void *context, uint8_t *data, size_t capacity, size_t *size,
                           struct tx_error *unused)
{
    (void)unused;
    struct stream *stream = context;
    size_t piece = 1 + random_below(capacity);
    *size = TX_MIN(piece, stream->size - stream->used);
    memcpy(data, stream->data + stream->used, *size);
    stream->used += *size;
    return true;
}

static void expect_read_in_pieces(struct stream stream, const uint8_t *bytes, size_t size,
                                  uint8_t *out)
{
    struct tx_inflater *inflater;
    memset(out, 0x55, size);
    EXPECT(tx_inflater_open(read_in_pieces, &stream, &inflater, &err));
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = 1 + random_below(size - done);
        EXPECT(tx_inflater_read(inflater, out + done, piece, &err));
    }
    EXPECT(tx_inflater_finish(inflater, &err));
    tx_inflater_close(inflater);
    EXPECT(memcmp(out, bytes, size) == 0);
}

static void expect_faults_are_seen(struct stream stream, size_t size, uint8_t *out)
{
    EXPECT(!tx_inflate(stream.data, stream.size, out, size + 1, &err));
    EXPECT(strstr(err.cause, "too few"));
    EXPECT(!tx_inflate(stream.data, random_below(stream.size), out, size, &err));
    EXPECT(strstr(err.cause, "truncated"));

    size_t bit = random_below(8 * stream.size);
    stream.data[bit / 8] ^= 1 << bit % 8;
    uLongf made = size;
    bool harmless = uncompress(out, &made, stream.data, stream.size) == Z_OK;
    EXPECT(tx_inflate(stream.data, stream.size, out, size, &err) == harmless);
    stream.data[bit / 8] ^= 1 << bit % 8;

    stream.data[stream.size - 1] ^= 1;
    EXPECT(!tx_inflate(stream.data, stream.size, out, size / 2, &err));
    EXPECT(strstr(err.cause, "checksum"));
}

int main(void)
{
    struct tx_buffer bytes = {0};
    for (case_number = 0; case_number < 140; case_number++) {
        struct tx_trial trial = tx_trial_plan(case_number, 400000);
        size_t size = trial.row_size * trial.rows;
        EXPECT(tx_trial_fill(&trial, 2, &bytes, &err));
        struct stream stream = case_number % 4 ? deflate_with_zlib(bytes.data, size)
                                               : deflate_with_libdeflate(bytes.data, size);
        uint8_t *out = allocate(size + 1);
        expect_read_in_pieces(stream, bytes.data, size, out);
        EXPECT(tx_inflate(stream.data, stream.size, out, size / 2, &err));
        expect_faults_are_seen(stream, size, out);
        free(out);
        free(stream.data);
    }
    tx_buffer_free(&bytes);
}
