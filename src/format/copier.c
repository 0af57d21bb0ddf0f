#include "format/copier.h"

#include "base/io.h"
#include "format/picture.h"

#include <stdlib.h>

struct copier {
    struct tx_writer writer;
    struct tx_row_encoder rows;
    const struct tx_input *input;
    int fd;
};

static bool ignore_samples(const struct tx_encoder *, struct tx_rect, struct tx_buffer *,
                           struct tx_chunk *, struct tx_error *)
{
    return true;
}

static bool plan_page(struct tx_writer *writer, const struct tx_image *image, int,
                      struct tx_encoder **encoder, struct tx_error *)
{
    struct copier *self = (struct copier *)writer;
    self->rows = tx_row_encoder(image, ignore_samples);
    *encoder = &self->rows.encoder;
    return true;
}

static bool begin_page(struct tx_writer *writer, struct tx_encoder *, struct tx_error *err)
{
    const struct copier *self = (struct copier *)writer;
    uint8_t block[1 << 16];
    for (uint64_t done = 0; done < self->input->size; done += sizeof block) {
        size_t size = TX_MIN(sizeof block, self->input->size - done);
        if (!tx_read_at(self->input->fd, block, size, done, err))
            return tx_blame(err, self->input->path);
        if (!tx_write_at(self->fd, block, size, done, err))
            return false;
    }
    return true;
}

static bool put(struct tx_writer *, struct tx_chunk *, struct tx_error *)
{
    return true;
}

static bool end(struct tx_writer *, struct tx_error *)
{
    return true;
}

static void close_copier(struct tx_writer *writer)
{
    free(writer);
}

bool tx_open_copier(const struct tx_output_file *file, const struct tx_write_options *options,
                    struct tx_writer **writer, struct tx_error *err)
{
    struct copier *self = malloc(sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    *self = (struct copier){.writer = {plan_page, begin_page, put, end, end, close_copier},
                            .input = options->same_samples,
                            .fd = file->fd};
    *writer = &self->writer;
    return true;
}
