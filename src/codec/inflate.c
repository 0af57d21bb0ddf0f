#include "codec/inflate.h"

#include "codec/inflate_steps.h"

#include <libdeflate.h>
#include <stdlib.h>

enum {
    INPUT_SIZE = 96 << 10,
    SMALLEST_READ = 16 << 10,
    WINDOW_SIZE = TX_FARTHEST_MATCH + (96 << 10),
    NEAREST_SPACING = 512, /* bits; nearer lanes take longer to meet than they save */
};

enum stage { AT_START, BETWEEN_BLOCKS, IN_STORED_BLOCK, IN_CODED_BLOCK, AT_END };

struct tx_inflater {
    tx_inflate_source *source;
    void *context;
    const struct tx_inflate_ops *ops;

    enum stage stage;
    bool in_last_block, code_is_fixed, source_ended;
    uint32_t stored_left;
    uint32_t adler;

    /* In bits. Those of 64 count from the start of the stream, and the others from `input`. */
    uint32_t position, input_end;
    uint64_t input_start, block_start, block_end;
    uint64_t last_block_size;
    uint32_t lane_reach; /* how far a lane gets, going by the last round */

    size_t given, filled; /* bytes of `window` */
    int lane;             /* the first with steps to carry out */

    struct tx_block_code code;
    struct tx_round round;
    uint8_t input[INPUT_SIZE + TX_ROUND_REACH];
    uint8_t window[WINDOW_SIZE + TX_BATCH_REACH];
};

bool tx_inflater_open(tx_inflate_source *source, void *context, struct tx_inflater **inflater,
                      struct tx_error *err)
{
    struct tx_inflater *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    memset(self, 0, offsetof(struct tx_inflater, code));
    self->source = source;
    self->context = context;
    self->ops = TX_ISA_PICK(tx_inflate_ops);
    self->adler = 1;
    self->last_block_size = UINT32_MAX;
    self->lane_reach = TX_LANE_STEPS * 6;
    self->lane = TX_LANES;
    *inflater = self;
    return true;
}

/* Decoders never look for the end of the input: they have enough for a round, or else run on into
 * whatever lies there, and this tells afterwards. */
static bool check(const struct tx_inflater *self, bool valid, struct tx_error *err)
{
    if (self->position > self->input_end)
        return tx_fail(err, "truncated: the compressed data ends too soon");
    return valid || tx_fail(err, "corrupt: the compressed data is not valid Deflate");
}

static bool top_up(struct tx_inflater *self, struct tx_error *err)
{
    if (self->source_ended || self->input_end - self->position >= 8 * TX_ROUND_REACH)
        return true;
    uint32_t used = self->position / 8;
    size_t size = self->input_end / 8 - used;
    memmove(self->input, self->input + used, size);
    self->input_start += 8 * used;
    self->position -= 8 * used;
    while (!self->source_ended && size + SMALLEST_READ <= INPUT_SIZE) {
        size_t count;
        if (!self->source(self->context, self->input + size, INPUT_SIZE - size, &count, err))
            return false;
        self->source_ended = count == 0;
        size += count;
    }
    self->input_end = (uint32_t)(8 * size);
    memset(self->input + size, 0, 1024); /* so that a cut header fails in one way only */
    return true;
}

static uint32_t take(struct tx_inflater *self, int count)
{
    return tx_take_bits(self->input, &self->position, count);
}

static bool start_stream(struct tx_inflater *self, struct tx_error *err)
{
    enum { DEFLATE = 8, LARGEST_WINDOW = 7, PRESET_DICTIONARY = 0x20 };
    uint32_t method = take(self, 8);
    uint32_t flags = take(self, 8);
    self->stage = BETWEEN_BLOCKS;
    return check(self,
                 method % 16 == DEFLATE && method / 16 <= LARGEST_WINDOW &&
                     (method << 8 | flags) % 31 == 0 && !(flags & PRESET_DICTIONARY),
                 err);
}

static bool end_stream(struct tx_inflater *self, struct tx_error *err)
{
    self->block_end = self->input_start + self->position;
    self->position = (uint32_t)tx_round_up(self->position, 8);
    uint32_t adler = 0;
    for (int i = 0; i < 4; i++)
        adler = adler << 8 | take(self, 8);
    self->stage = AT_END;
    return check(self, true, err) &&
           (adler == self->adler ||
            tx_fail(err, "corrupt: the compressed data fails its checksum"));
}

static bool start_block(struct tx_inflater *self, struct tx_error *err)
{
    self->block_start = self->input_start + self->position;
    self->in_last_block = take(self, 1);
    uint32_t type = take(self, 2);
    if (type == TX_BLOCK_STORED) {
        self->position = (uint32_t)tx_round_up(self->position, 8);
        self->stored_left = take(self, 16);
        self->stage = IN_STORED_BLOCK;
        return check(self, (take(self, 16) ^ self->stored_left) == 0xffff, err);
    }
    if (type == TX_BLOCK_FIXED && !self->code_is_fixed)
        tx_block_code_fix(&self->code);
    self->code_is_fixed = type == TX_BLOCK_FIXED;
    self->stage = IN_CODED_BLOCK;
    return check(self,
                 self->code_is_fixed ||
                     (type == TX_BLOCK_DYNAMIC &&
                      tx_block_code_read(&self->code, self->input, &self->position)),
                 err);
}

static void add_output(struct tx_inflater *self, size_t size)
{
    self->adler = libdeflate_adler32(self->adler, self->window + self->filled, size);
    self->filled += size;
}

static bool copy_stored(struct tx_inflater *self, struct tx_error *err)
{
    uint32_t size = TX_MIN(self->stored_left, TX_ROUND_REACH);
    memcpy(self->window + self->filled, self->input + self->position / 8, size);
    add_output(self, size);
    self->position += 8 * size;
    self->stored_left -= size;
    if (self->stored_left == 0)
        self->stage = BETWEEN_BLOCKS;
    return check(self, true, err);
}

/* Lanes past the end of the block are wasted, so expect it to be about as long as the last. */
static uint32_t choose_spacing(const struct tx_inflater *self)
{
    uint64_t done = self->input_start + self->position - self->block_start;
    uint64_t expected =
        TX_MAX(self->last_block_size - TX_MIN(done, self->last_block_size), done / 8);
    uint64_t spacing = TX_MIN(expected, self->input_end - self->position) / TX_LANES;
    if (spacing < NEAREST_SPACING)
        return 0;
    /* Whole bytes apart, lanes meet at once in noise, where every code has 8 bits. */
    return (uint32_t)TX_MIN(spacing, TX_MIN(self->lane_reach / 4 * 3, TX_LARGEST_SPACING)) / 8 * 8;
}

static bool decode_round(struct tx_inflater *self, struct tx_error *err)
{
    struct tx_round *round = &self->round;
    round->position = self->position;
    self->ops->decode(&self->code, self->input, choose_spacing(self), round);

    int steps = 0;
    for (int k = 0; k < TX_LANES; k++)
        steps += round->lanes[k].end - round->lanes[k].first;
    if (steps >= 64)
        self->lane_reach = (round->position - self->position) * TX_LANE_STEPS / (uint32_t)steps;
    self->position = round->position;
    self->lane = 0;
    if (round->stop) {
        self->stage = BETWEEN_BLOCKS;
        self->last_block_size = self->input_start + self->position - self->block_start;
    }
    return check(self, !(round->stop & TX_STEP_INVALID), err);
}

static bool carry_out_steps(struct tx_inflater *self, struct tx_error *err)
{
    uint8_t *start = self->window + self->filled;
    uint8_t *out = start;
    while (self->lane < TX_LANES && out <= self->window + WINDOW_SIZE) {
        struct tx_lane *lane = &self->round.lanes[self->lane];
        if (lane->first == lane->end)
            self->lane++;
        else if (!(out = self->ops->carry_out(lane, self->input, self->window, out)))
            return check(self, false, err);
    }
    add_output(self, (size_t)(out - start));
    return true;
}

/* Does the next piece of work, which may add to the window. All that was there must be given. */
static bool advance(struct tx_inflater *self, struct tx_error *err)
{
    if (self->filled > WINDOW_SIZE) {
        memcpy(self->window, self->window + self->filled - TX_FARTHEST_MATCH, TX_FARTHEST_MATCH);
        self->filled = TX_FARTHEST_MATCH;
    }
    self->given = self->filled;
    if (self->lane < TX_LANES)
        return carry_out_steps(self, err);
    if (!top_up(self, err))
        return false;
    switch (self->stage) {
    case AT_START:
        return start_stream(self, err);
    case BETWEEN_BLOCKS:
        return self->in_last_block ? end_stream(self, err) : start_block(self, err);
    case IN_STORED_BLOCK:
        return copy_stored(self, err);
    case IN_CODED_BLOCK:
        return decode_round(self, err);
    default:
        return tx_fail(err, "corrupt: the compressed data holds too few samples");
    }
}

bool tx_inflater_read(struct tx_inflater *inflater, uint8_t *dst, size_t size, struct tx_error *err)
{
    while (size) {
        if (inflater->given == inflater->filled && !advance(inflater, err))
            return false;
        size_t count = TX_MIN(size, inflater->filled - inflater->given);
        memcpy(dst, inflater->window + inflater->given, count);
        inflater->given += count;
        dst += count;
        size -= count;
    }
    return true;
}

bool tx_inflater_finish(struct tx_inflater *inflater, struct tx_error *err)
{
    while (inflater->stage != AT_END)
        if (!advance(inflater, err))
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
                      struct tx_error *err)
{
    (void)err;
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
    struct span span = {src, src_size};
    struct tx_inflater *inflater;
    if (!tx_inflater_open(read_span, &span, &inflater, err))
        return false;
    bool ok = tx_inflater_finish(inflater, err);
    *start = inflater->block_start;
    *end = inflater->block_end;
    tx_inflater_close(inflater);
    return ok;
}
