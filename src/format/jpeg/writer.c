#include "format/jpeg/jpeg.h"
#include "format/jpeg/metadata.h"
#include "format/picture.h"

#include <stdlib.h>

enum { DEFAULT_QUALITY = 90 };

struct jpeg_writer {
    struct tx_writer writer;
    struct tx_row_encoder rows;
    const char *path;
    struct tx_write_options options;
    const struct tx_chunk *chunk; /* that is being put */
    struct tx_jpeg_encoder output;
    struct tx_jpeg_decoder source; /* of `same_samples` */
    jvirt_barray_ptr *coefficients;
};

/* Takes out a last channel of alpha, or a mask, unless it hides something. */
static bool keep_colours(const struct tx_image *image, uint8_t *samples, size_t texels)
{
    int colours = tx_model_channels(image->model);
    uint8_t lowest = UINT8_MAX;
    for (size_t x = 0; x < texels; x++) {
        lowest = TX_MIN(lowest, samples[x * (colours + 1) + colours]);
        for (int c = 0; c < colours; c++)
            samples[x * colours + c] = samples[x * (colours + 1) + c];
    }
    return image->mask ? lowest > 0 : lowest == UINT8_MAX;
}

static bool encode(const struct tx_encoder *encoder, struct tx_rect rect, struct tx_buffer *samples,
                   struct tx_chunk *chunk, struct tx_error *err)
{
    const struct tx_image *image = ((const struct tx_row_encoder *)encoder)->image;
    size_t size = (size_t)tx_area(rect) * tx_model_channels(image->model);
    if (image->channels > tx_model_channels(image->model) &&
        !keep_colours(image, samples->data, (size_t)tx_area(rect)))
        return tx_fail(err, "it has transparent or missing texels, which JPEG cannot hold; lay it "
                            "over a colour with copy --background white (after + in a chain)");
    for (size_t i = 0; image->model == TX_MODEL_CMYK && i < size; i++)
        samples->data[i] ^= UINT8_MAX;
    tx_chunk_take(chunk, samples, size);
    return true;
}

static bool plan_page(struct tx_writer *writer, const struct tx_image *image, int,
                      struct tx_encoder **encoder, struct tx_error *err)
{
    struct jpeg_writer *self = (struct jpeg_writer *)writer;
    if (TX_MAX(image->width, image->height) > JPEG_MAX_DIMENSION)
        return tx_fail(err, "%dx%d is past JPEG's limit of 65,500 texels a side", image->width,
                       image->height);
    self->rows = tx_row_encoder(image, encode);
    *encoder = &self->rows.encoder;
    return !(self->options.lossy.progressive || self->options.same_samples) ||
           tx_jpeg_check_memory(image, self->options.memory, err);
}

static void choose_coding(j_compress_ptr jpeg, const struct tx_image *image,
                          struct tx_lossy_options lossy)
{
    int quality = lossy.quality ? lossy.quality : DEFAULT_QUALITY;
    bool halves = lossy.chroma ? lossy.chroma == TX_CHROMA_420 : quality < DEFAULT_QUALITY;
    jpeg->image_width = image->width;
    jpeg->image_height = image->height;
    jpeg->input_components = tx_model_channels(image->model);
    jpeg->in_color_space = image->model == TX_MODEL_GREY  ? JCS_GRAYSCALE
                           : image->model == TX_MODEL_RGB ? JCS_RGB
                                                          : JCS_CMYK;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    if (image->model == TX_MODEL_RGB)
        jpeg->comp_info->h_samp_factor = jpeg->comp_info->v_samp_factor = halves ? 2 : 1;
}

static bool read_coefficients(void *context, struct tx_error *)
{
    struct jpeg_writer *self = context;
    self->coefficients = jpeg_read_coefficients(&self->source.jpeg);
    return true;
}

static bool start(void *context, struct tx_error *)
{
    struct jpeg_writer *self = context;
    j_compress_ptr jpeg = &self->output.jpeg;
    if (self->coefficients) {
        jpeg_copy_critical_parameters(&self->source.jpeg, jpeg);
        jpeg->optimize_coding = TRUE;
    } else {
        choose_coding(jpeg, self->rows.image, self->options.lossy);
    }
    if (self->options.lossy.progressive ||
        (self->coefficients && self->source.jpeg.progressive_mode))
        jpeg_simple_progression(jpeg);
    tx_jpeg_set_density(jpeg, self->rows.image->metadata);
    if (self->coefficients)
        jpeg_write_coefficients(jpeg, self->coefficients);
    else
        jpeg_start_compress(jpeg, TRUE);
    return true;
}

static bool begin_page(struct tx_writer *writer, struct tx_encoder *, struct tx_error *err)
{
    struct jpeg_writer *self = (struct jpeg_writer *)writer;
    const struct tx_input *input = self->options.same_samples;
    if (input && !(tx_jpeg_decoder_open(&self->source, input, false, err) &&
                   tx_jpeg_try(&self->source.errors, read_coefficients, self, err)))
        return tx_blame(err, input->path);
    return tx_jpeg_try(&self->output.errors, start, self, err) &&
           tx_jpeg_write_metadata(&self->output, self->rows.image, self->path, err);
}

static bool write_rows(void *context, struct tx_error *)
{
    struct jpeg_writer *self = context;
    j_compress_ptr jpeg = &self->output.jpeg;
    size_t row_size = (size_t)jpeg->image_width * jpeg->input_components;
    for (size_t done = 0; done < self->chunk->size; done += row_size)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){self->chunk->bytes.data + done}, 1);
    return true;
}

static bool put(struct tx_writer *writer, struct tx_chunk *chunk, struct tx_error *err)
{
    struct jpeg_writer *self = (struct jpeg_writer *)writer;
    self->chunk = chunk;
    return self->coefficients || tx_jpeg_try(&self->output.errors, write_rows, self, err);
}

static bool complete(void *jpeg, struct tx_error *)
{
    jpeg_finish_compress(jpeg);
    return true;
}

static bool end_page(struct tx_writer *writer, struct tx_error *err)
{
    struct tx_jpeg_encoder *output = &((struct jpeg_writer *)writer)->output;
    return tx_jpeg_try(&output->errors, complete, output, err);
}

static bool finish(struct tx_writer *, struct tx_error *)
{
    return true;
}

static void close_writer(struct tx_writer *writer)
{
    struct jpeg_writer *self = (struct jpeg_writer *)writer;
    tx_jpeg_encoder_close(&self->output);
    tx_jpeg_decoder_close(&self->source);
    free(self);
}

bool tx_jpeg_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                         struct tx_writer **writer, struct tx_error *err)
{
    struct jpeg_writer *self = calloc(1, sizeof *self);
    if (!self)
        return tx_fail_memory(err);
    self->writer = (struct tx_writer){plan_page, begin_page, put, end_page, finish, close_writer};
    self->path = file->path;
    self->options = *options;
    *writer = &self->writer;
    return tx_jpeg_encoder_open(&self->output, file->fd, err);
}
