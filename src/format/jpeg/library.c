#include "format/jpeg/library.h"

#include "base/context.h"
#include "base/io.h"
#include "format/damage.h"

#include <jerror.h>

/* Each scan of a progressive file is a pass over the whole image. Real ones have about ten. */
enum { MOST_SCANS = 500 };

[[noreturn]] static void escape(j_common_ptr jpeg)
{
    longjmp(*((struct tx_jpeg_errors *)jpeg->err)->escape, 1);
}

static struct tx_error *error_of(j_common_ptr jpeg)
{
    return ((struct tx_jpeg_errors *)jpeg->err)->err;
}

static void describe(j_common_ptr jpeg)
{
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    int code = jpeg->err->msg_code;
    if (!jpeg->is_decompressor)
        tx_fail(error_of(jpeg), "cannot write it as JPEG: %s", text);
    else if (((struct tx_jpeg_decoder *)jpeg)->ended)
        tx_fail(error_of(jpeg), "truncated: the file ends before its data does");
    else if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED ||
             code == JERR_OUT_OF_MEMORY)
        tx_fail(error_of(jpeg), "the installed libjpeg cannot read it: %s", text);
    else
        tx_fail(error_of(jpeg), "damaged: %s", text);
}

static void on_error(j_common_ptr jpeg)
{
    describe(jpeg);
    escape(jpeg);
}

/* libjpeg only warns of damage, and goes on with samples that it has made up. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level >= 0 || !jpeg->is_decompressor || code == JWRN_EXTRANEOUS_DATA ||
        code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
        code == JWRN_BOGUS_ICC)
        return;
    struct tx_jpeg_decoder *decoder = (struct tx_jpeg_decoder *)jpeg;
    describe(jpeg);
    if (!decoder->damaged &&
        !tx_salvages_without(decoder->input, "the texels that depend on that", error_of(jpeg)))
        escape(jpeg);
    decoder->damaged = true;
}

static void watch(j_common_ptr jpeg)
{
    if (((j_decompress_ptr)jpeg)->input_scan_number > MOST_SCANS)
        tx_fail(error_of(jpeg), "it is past the limit of %d scans", MOST_SCANS);
    else if (tx_keep_going(error_of(jpeg)))
        return;
    escape(jpeg);
}

bool tx_jpeg_try(struct tx_jpeg_errors *errors, bool (*work)(void *context, struct tx_error *err),
                 void *context, struct tx_error *err)
{
    jmp_buf here;
    errors->escape = &here;
    errors->err = err;
    bool ok = false;
    if (setjmp(here) == 0)
        ok = work(context, err);
    errors->escape = NULL;
    return ok;
}

static struct jpeg_error_mgr *manager_of(struct tx_jpeg_errors *errors)
{
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    return &errors->manager;
}

static boolean fill_input(j_decompress_ptr jpeg)
{
    struct tx_jpeg_decoder *self = (struct tx_jpeg_decoder *)jpeg;
    size_t size = TX_MIN(sizeof self->buffer, self->input->size - self->position);
    if (!tx_read_at(self->input->fd, self->buffer, size, self->position, self->errors.err))
        escape((j_common_ptr)jpeg);
    self->position += size;
    self->ended = size == 0;
    /* Only in one Huffman scan does libjpeg notice by itself that data is missing. */
    if (self->ended &&
        (jpeg->progressive_mode || jpeg->arith_code || jpeg->comps_in_scan != jpeg->num_components))
        WARNMS(jpeg, JWRN_JPEG_EOF);
    if (self->ended)
        memcpy(self->buffer, (uint8_t[]){0xff, JPEG_EOI}, size = 2);
    self->source.next_input_byte = self->buffer;
    self->source.bytes_in_buffer = size;
    return TRUE;
}

static void skip_input(j_decompress_ptr jpeg, long count)
{
    struct tx_jpeg_decoder *self = (struct tx_jpeg_decoder *)jpeg;
    size_t held = TX_CLAMP(count, 0, (long)self->source.bytes_in_buffer);
    self->source.next_input_byte += held;
    self->source.bytes_in_buffer -= held;
    self->position = TX_MIN(self->position + TX_MAX(count, 0) - held, self->input->size);
}

static void do_nothing(j_decompress_ptr)
{
}

static bool create_decoder(void *context, struct tx_error *)
{
    struct tx_jpeg_decoder *self = context;
    self->jpeg.err = manager_of(&self->errors);
    jpeg_create_decompress(&self->jpeg);
    self->source = (struct jpeg_source_mgr){.init_source = do_nothing,
                                            .fill_input_buffer = fill_input,
                                            .skip_input_data = skip_input,
                                            .resync_to_restart = jpeg_resync_to_restart,
                                            .term_source = do_nothing};
    self->monitor.progress_monitor = watch;
    self->jpeg.src = &self->source;
    self->jpeg.progress = &self->monitor;
    return true;
}

static bool keep_metadata(void *jpeg, struct tx_error *)
{
    static const int markers[] = {JPEG_COM, JPEG_APP0 + 1, JPEG_APP0 + 2, JPEG_APP0 + 11,
                                  JPEG_APP0 + 13};
    for (size_t i = 0; i < TX_COUNT(markers); i++)
        jpeg_save_markers(jpeg, markers[i], UINT16_MAX);
    return true;
}

static bool read_header(void *jpeg, struct tx_error *)
{
    return jpeg_read_header(jpeg, TRUE) == JPEG_HEADER_OK;
}

bool tx_jpeg_decoder_open(struct tx_jpeg_decoder *decoder, const struct tx_input *input,
                          bool with_metadata, struct tx_error *err)
{
    decoder->input = input;
    return tx_jpeg_try(&decoder->errors, create_decoder, decoder, err) &&
           (!with_metadata || tx_jpeg_try(&decoder->errors, keep_metadata, decoder, err)) &&
           tx_jpeg_try(&decoder->errors, read_header, decoder, err);
}

void tx_jpeg_decoder_close(struct tx_jpeg_decoder *decoder)
{
    jpeg_destroy_decompress(&decoder->jpeg);
}

static void start_output(j_compress_ptr jpeg)
{
    struct tx_jpeg_encoder *self = (struct tx_jpeg_encoder *)jpeg;
    self->destination.next_output_byte = self->buffer;
    self->destination.free_in_buffer = sizeof self->buffer;
}

static void write_output(j_compress_ptr jpeg, size_t size)
{
    struct tx_jpeg_encoder *self = (struct tx_jpeg_encoder *)jpeg;
    if (!tx_write_at(self->fd, self->buffer, size, self->position, self->errors.err))
        escape((j_common_ptr)jpeg);
    self->position += size;
    start_output(jpeg);
}

static boolean empty_output(j_compress_ptr jpeg)
{
    write_output(jpeg, sizeof((struct tx_jpeg_encoder *)jpeg)->buffer);
    return TRUE;
}

static void end_output(j_compress_ptr jpeg)
{
    write_output(jpeg, jpeg->dest->next_output_byte - ((struct tx_jpeg_encoder *)jpeg)->buffer);
}

static bool create_encoder(void *context, struct tx_error *)
{
    struct tx_jpeg_encoder *self = context;
    self->jpeg.err = manager_of(&self->errors);
    jpeg_create_compress(&self->jpeg);
    self->destination = (struct jpeg_destination_mgr){.init_destination = start_output,
                                                      .empty_output_buffer = empty_output,
                                                      .term_destination = end_output};
    self->jpeg.dest = &self->destination;
    return true;
}

bool tx_jpeg_encoder_open(struct tx_jpeg_encoder *encoder, int fd, struct tx_error *err)
{
    encoder->fd = fd;
    return tx_jpeg_try(&encoder->errors, create_encoder, encoder, err);
}

void tx_jpeg_encoder_close(struct tx_jpeg_encoder *encoder)
{
    jpeg_destroy_compress(&encoder->jpeg);
}

bool tx_jpeg_check_memory(const struct tx_image *image, size_t memory, struct tx_error *err)
{
    size_t need = tx_image_row_size(image) * image->height * sizeof(JCOEF);
    return need <= memory ||
           tx_fail(err,
                   "a JPEG that is progressive, or copied without loss, is held whole, and "
                   "this needs %zu MB; raise --memory",
                   need / 1000000 + 1);
}
