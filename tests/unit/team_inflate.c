/* Streams from several coders, whole and damaged. They go to a GPU if there is one, and else to the
 * same code on the CPU. An argument gives the number of damaged ones. */
#include "codec/chunk.h"
#include "codec/trial.h"
#include "device/queue.h"
#include "tests/unit/stream_oracle.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

enum {
    WHOLE_STREAMS = 210,
    DAMAGED_STREAMS = 1000,
    LARGEST = 300 << 10,
    LARGEST_DAMAGED = 40 << 10
};

static struct tx_queue *queue;
static struct tx_device *device;

static bool inflate_on_gpu(struct stream stream, uint32_t skip, uint8_t *output)
{
    struct tx_error err;
    struct tx_ticket ticket = {};
    struct tx_packed_layout layout = layout_of(stream);
    EXPECT(tx_queue_enter(queue, &layout, skip + stream.size, &ticket));
    memcpy(ticket.bytes + skip, stream.bytes, stream.size);
    *ticket.blocks = (struct tx_packed_block){skip, (uint32_t)stream.size};
    EXPECT(tx_queue_decode(queue, &ticket, &err));
    size_t size = stream.output_size;
    EXPECT(tx_fetch_from_card(device, output, ticket.samples, size, size, 1, &err));
    tx_queue_leave(queue, &ticket);
    return ticket.outcome == TX_DECODED;
}

/* Flushes now and then, so that blocks of all kinds and sizes follow each other. */
static size_t code_with_zlib(const uint8_t *samples, struct stream stream, uint64_t *state)
{
    static const int flushes[] = {Z_NO_FLUSH, Z_SYNC_FLUSH, Z_PARTIAL_FLUSH, Z_BLOCK};
    z_stream zlib = {
        .next_in = (uint8_t *)samples, .next_out = stream.bytes, .avail_out = (uInt)stream.size};
    int level = (int)(tx_trial_random(state) % 10), memory = 3 + (int)(tx_trial_random(state) % 7);
    EXPECT(deflateInit2(&zlib, level, Z_DEFLATED, MAX_WBITS, memory,
                        (int)(tx_trial_random(state) % (Z_FIXED + 1))) == Z_OK);
    while (zlib.total_in < stream.output_size) {
        uInt piece = 1 + tx_trial_random(state) % 90000;
        zlib.avail_in = TX_MIN(piece, (uInt)(stream.output_size - zlib.total_in));
        EXPECT(deflate(&zlib, flushes[tx_trial_random(state) % TX_COUNT(flushes)]) == Z_OK);
    }
    EXPECT(deflate(&zlib, Z_FINISH) == Z_STREAM_END);
    deflateEnd(&zlib);
    return zlib.total_out;
}

static size_t code_with_libdeflate(const uint8_t *samples, struct stream stream, uint64_t *state)
{
    struct libdeflate_compressor *coder =
        libdeflate_alloc_compressor((int)(tx_trial_random(state) % 13));
    size_t size =
        libdeflate_zlib_compress(coder, samples, stream.output_size, stream.bytes, stream.size);
    libdeflate_free_compressor(coder);
    return size;
}

static size_t code_with_isal(const uint8_t *samples, struct stream stream, uint64_t *state)
{
    static uint8_t scratch[ISAL_DEF_LVL3_DEFAULT];
    static struct isal_zstream isal;
    isal_deflate_stateless_init(&isal);
    isal.level = tx_trial_random(state) % 4;
    isal.level_buf = scratch;
    isal.level_buf_size = sizeof scratch;
    isal.gzip_flag = IGZIP_ZLIB;
    isal.next_in = (uint8_t *)samples;
    isal.avail_in = (uint32_t)stream.output_size;
    isal.next_out = stream.bytes;
    isal.avail_out = (uint32_t)stream.size;
    EXPECT(isal_deflate_stateless(&isal) == COMP_OK);
    return isal.total_out;
}

static size_t code_with_texel(const uint8_t *samples, struct stream stream, uint64_t *)
{
    struct tx_error err;
    struct tx_chunk chunk = {};
    EXPECT(tx_deflate_chunk(&(struct tx_coding){TX_PREDICT_TIFF_NONE, TX_EFFORT_FAST, 1, 1},
                            samples, stream.output_size, 1, &chunk, &err));
    memcpy(stream.bytes, chunk.bytes.data, chunk.size);
    tx_buffer_free(&chunk.bytes);
    return chunk.size;
}

/* Half of the harm is done near the start, where the first header is. */
static void damage(struct stream *stream, uint64_t *state)
{
    uint32_t kind = tx_trial_random(state) % 8;
    size_t at = tx_trial_random(state) % (kind % 2 ? TX_MIN(stream->size, 60) : stream->size);
    if (kind < 4)
        stream->bytes[at] ^= 1 << tx_trial_random(state) % 8;
    else if (kind < 6)
        for (size_t end = TX_MIN(at + 40, stream->size); at < end; at++)
            stream->bytes[at] = (uint8_t)tx_trial_random(state);
    else if (kind == 6)
        stream->size = at;
    else
        stream->output_size = 1 + tx_trial_random(state) % (2 * stream->output_size);
}

static bool try_stream(bool damaged)
{
    static size_t (*const coders[])(const uint8_t *, struct stream, uint64_t *) = {
        code_with_zlib,       code_with_zlib, code_with_zlib,
        code_with_libdeflate, code_with_isal, code_with_texel};
    struct tx_error err;
    struct tx_buffer samples = {};
    uint64_t state = case_number;
    struct tx_trial trial = tx_trial_plan(case_number, damaged ? LARGEST_DAMAGED : LARGEST);
    EXPECT(tx_trial_fill(&trial, case_number, &samples, &err));
    size_t size = trial.row_size * trial.rows;
    struct stream stream = {allocate(2 * size + 4096), 2 * size + 4096, size};
    stream.size = coders[case_number % TX_COUNT(coders)](samples.data, stream, &state);
    if (damaged)
        damage(&stream, &state);

    uint8_t *output = allocate(stream.output_size);
    bool taken = (queue ? inflate_on_gpu : inflate_on_cpu)(stream, case_number % 16, output);
    expect_as_zlib(stream, taken, output);
    free(output);
    free(stream.bytes);
    tx_buffer_free(&samples);
    return taken;
}

int main(int argc, char **argv)
{
    struct tx_error err;
    struct tx_card *card = NULL;
    if (tx_card_open(0, &card, &err))
        EXPECT(tx_queue_open(card, 64 << 20, &queue, &err) &&
               card->open_device(card, TX_BIND_ARRAY, &device, &err));
    for (; case_number < WHOLE_STREAMS; case_number++)
        EXPECT(try_stream(false));
    int damaged = argc > 1 ? (int)strtol(argv[1], NULL, 10) : DAMAGED_STREAMS, refused = 0;
    for (; case_number < WHOLE_STREAMS + damaged; case_number++)
        refused += !try_stream(true);
    EXPECT(refused >= damaged * 9 / 10);
    printf("%s: %d whole streams; %d of %d damaged ones refused\n", card ? device->name : "cpu",
           WHOLE_STREAMS, refused, damaged);
    if (card) {
        device->close(device);
        tx_queue_close(queue);
        card->close(card);
    }
    return 0;
}
