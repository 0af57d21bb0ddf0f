#include "device/decoder_check.h"

#include "codec/frame.h"
#include "codec/trial.h"
#include "device/queue.h"

enum { TRIALS = 70, LARGEST_TRIAL = 200 << 10, PINNED_MEMORY = 1 << 20 };

struct checker {
    struct tx_queue *queue;
    struct tx_device *device;
    struct tx_buffer samples, decoded;
    struct tx_chunk chunk;
};

static struct tx_packed_layout layout_of(const struct tx_trial *trial)
{
    const struct tx_coding *coding = &trial->coding;
    int width = (int)trial->row_size / coding->sample_size / coding->channels;
    return (struct tx_packed_layout){
        .prediction =
            coding->prediction == TX_PREDICT_PNG_NONE ? TX_PREDICT_PNG : coding->prediction,
        .width = width,
        .height = trial->rows,
        .channels = coding->channels,
        .block_width = width,
        .block_height = trial->rows,
        .planes = 1,
        .bits = 8 * coding->sample_size,
        .highest = UINT8_MAX,
    };
}

static bool check_trial(struct checker *self, int number, struct tx_error *err)
{
    enum { CHUNK_HEAD = 8, CHUNK_FRAME = 12 }; /* PNG's */
    struct tx_trial trial = tx_trial_plan(number, LARGEST_TRIAL);
    struct tx_packed_layout layout = layout_of(&trial);
    struct tx_chunk *chunk = &self->chunk;
    if (!tx_trial_fill(&trial, number, &self->samples, err) ||
        !tx_deflate_chunk(&trial.coding, self->samples.data, trial.row_size, trial.rows, chunk,
                          err))
        return false;
    bool png = tx_layout_is_png(&layout);
    if (png)
        tx_frame_stream_ends(chunk, true, true, chunk->adler);

    struct tx_ticket ticket = {};
    if (!tx_queue_enter(self->queue, &layout, chunk->size, &ticket))
        return tx_fail(err, "the GPU has no memory to decode in");
    memcpy(ticket.bytes, chunk->bytes.data, chunk->size);
    *ticket.blocks = (struct tx_packed_block){png * CHUNK_HEAD, chunk->size - png * CHUNK_FRAME};
    bool ok = tx_queue_decode(self->queue, &ticket, err) &&
              tx_buffer_reserve(&self->decoded, trial.row_size * trial.rows, err) &&
              tx_fetch_from_card(self->device, self->decoded.data, ticket.samples,
                                 tx_decoded_pitch(&layout), trial.row_size, trial.rows, err);
    tx_queue_leave(self->queue, &ticket);
    if (ok && (ticket.outcome != TX_DECODED ||
               memcmp(self->decoded.data, self->samples.data, trial.row_size * trial.rows) != 0))
        return tx_fail(err, "the GPU does not decode trial %d to what was encoded", number);
    return ok;
}

bool tx_check_decoder(struct tx_card *card, struct tx_device *device, struct tx_error *err)
{
    struct checker self = {.device = device};
    bool ok = tx_queue_open(card, PINNED_MEMORY, &self.queue, err);
    for (int number = 0; ok && number < TRIALS; number++)
        ok = check_trial(&self, number, err);
    tx_queue_close(self.queue);
    tx_buffer_free(&self.samples);
    tx_buffer_free(&self.decoded);
    tx_buffer_free(&self.chunk.bytes);
    return ok;
}
