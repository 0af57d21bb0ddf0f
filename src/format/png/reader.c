#include "base/io.h"
#include "codec/inflate.h"
#include "format/damage.h"
#include "format/format.h"
#include "format/picture.h"
#include "format/png/file.h"
#include "format/png/metadata.h"
#include "format/png/png.h"
#include "meta/core/content.h"

#include <png.h>
#include <stdlib.h>

/* libpng's time grows with the square of their number. */
enum { MAX_TEXTS = 20000 };

/* One pass of libpng over the file. */
struct pass {
    png_structp png;
    png_infop info;
    struct tx_png_reordered source;
    struct tx_error *err;
    bool past_limit, too_many_texts;
    char broken[5]; /* a chunk that gives the samples meaning, and fails its checksum */
};

static bool recognise(const uint8_t *head, size_t size)
{
    /* The rest of the signature is there to show damage, which then gets its own message. */
    return size >= 4 && memcmp(head + 1, "PNG", 3) == 0 && (head[0] & 0x7f) == 0x09;
}

static void on_error(png_structp png, png_const_charp message)
{
    struct pass *pass = png_get_error_ptr(png);
    tx_describe(pass->err, false, "corrupt: %s", message);
    png_longjmp(png, 1);
}

/* libpng drops a chunk that inflates past the limit, and says so only in a warning. */
static void on_warning(png_structp png, png_const_charp message)
{
    struct pass *pass = png_get_error_ptr(png);
    pass->past_limit |= strstr(message, "insufficient memory") || strstr(message, "exceeds appl");
    pass->too_many_texts |= strstr(message, "in chunk cache") != NULL;
    if (!strstr(message, ": CRC error"))
        return;
    char type[5];
    snprintf(type, sizeof type, "%.4s", message);
    if (strstr("tRNS gAMA cHRM sRGB iCCP cICP sBIT eXIf pHYs", type))
        memcpy(pass->broken, type, sizeof type);
    else
        tx_notice(pass->source.input->path, "its %s chunk fails its checksum, and is left out",
                  type);
}

static void on_read(png_structp png, png_bytep data, size_t size)
{
    struct pass *pass = png_get_io_ptr(png);
    if (!tx_png_read_reordered(&pass->source, data, size, pass->err))
        png_longjmp(png, 1);
}

typedef bool pass_work(struct pass *pass, void *context);

static bool guard(struct pass *pass, pass_work *work, void *context)
{
    if (setjmp(png_jmpbuf(pass->png)))
        return false;
    png_set_read_fn(pass->png, pass, on_read);
    png_set_user_limits(pass->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(pass->png, TX_MAX_METADATA);
    png_set_chunk_cache_max(pass->png, MAX_TEXTS);
    png_set_crc_action(pass->png, PNG_CRC_ERROR_QUIT, PNG_CRC_WARN_DISCARD);
    png_set_option(pass->png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_option(pass->png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    tx_png_keep_metadata(pass->png);
    png_read_info(pass->png, pass->info);
    return work(pass, context);
}

/* Reads the header and then does `work`. */
static bool run_pass(const struct tx_png_file *file, pass_work *work, void *context,
                     struct tx_error *err)
{
    struct pass pass = {.source = {.input = file->input, .map = &file->map}, .err = err};
    pass.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &pass, on_error, on_warning);
    pass.info = png_create_info_struct(pass.png);
    bool ok = pass.info ? guard(&pass, work, context) : tx_fail_memory(err);
    png_destroy_read_struct(&pass.png, &pass.info, NULL);
    return ok;
}

struct interlaced {
    const struct tx_png_file *file;
    uint8_t *rows;
};

static bool read_interlaced(struct pass *pass, void *context)
{
    const struct interlaced *job = context;
    if (png_get_rowbytes(pass->png, pass->info) != job->file->row_size ||
        png_get_image_height(pass->png, pass->info) != (png_uint_32)job->file->image.height)
        return tx_fail(pass->err, "the file changed while it was read");
    for (int left = png_set_interlace_handling(pass->png); left > 0; left--)
        for (int y = 0; y < job->file->image.height; y++)
            png_read_row(pass->png, job->rows + y * job->file->row_size, NULL);
    return true;
}

bool tx_png_deinterlace(const struct tx_png_file *file, uint8_t *rows, struct tx_error *err)
{
    return run_pass(file, read_interlaced, &(struct interlaced){file, rows}, err);
}

static bool read_palette(struct pass *pass, struct tx_png_file *file)
{
    png_colorp colours = NULL;
    int size = 0;
    png_get_PLTE(pass->png, pass->info, &colours, &size);
    png_bytep alphas = NULL;
    int alpha_count = 0;
    png_get_tRNS(pass->png, pass->info, &alphas, &alpha_count, NULL);

    struct tx_palette *palette = malloc(sizeof *palette + size * sizeof palette->colours[0]);
    if (!palette)
        return tx_fail_memory(pass->err);
    *palette = (struct tx_palette){.size = size, .type = TX_U8, .has_alpha = alpha_count > 0};
    for (int i = 0; i < size; i++) {
        uint16_t colour[4] = {colours[i].red, colours[i].green, colours[i].blue,
                              i < alpha_count ? alphas[i] : UINT8_MAX};
        memcpy(palette->colours[i], colour, sizeof colour);
    }
    file->image.model = TX_MODEL_PALETTE;
    file->image.palette = file->palette = palette;
    return true;
}

static void read_key(struct pass *pass, struct tx_png_file *file)
{
    png_color_16p key;
    file->has_key = png_get_tRNS(pass->png, pass->info, NULL, NULL, &key) != 0;
    if (!file->has_key)
        return;
    unsigned highest = (1U << file->image.bits) - 1;
    unsigned scale = file->image.bits < 8 ? UINT8_MAX / highest : 1;
    uint16_t colour[3] = {file->channels == 1 ? key->gray : key->red, key->green, key->blue};
    for (int c = 0; c < 3; c++)
        file->key[c] = (uint16_t)((colour[c] & highest) * scale);
    file->image.alpha = file->image.channels++;
    file->image.bits = TX_MAX(file->image.bits, 8);
}

/* The depth that every channel was scaled up from, or 0. */
static int read_significant_bits(struct pass *pass, const struct tx_png_file *file)
{
    png_color_8p bits;
    if (file->depth < 8 || !png_get_sBIT(pass->png, pass->info, &bits))
        return 0;
    int first = file->channels < 3 ? bits->gray : bits->red;
    bool alike = (file->channels < 3 || (bits->green == first && bits->blue == first)) &&
                 (file->channels % 2 || bits->alpha == first);
    return alike && first < file->depth ? first : 0;
}

static void notice_losses(struct pass *pass, const struct tx_png_file *file)
{
    if (file->map.has_profile && !png_get_valid(pass->png, pass->info, PNG_INFO_iCCP))
        tx_notice(file->input->path, "its colour profile is invalid, and is left out");
    if (file->map.has_transparency && file->image.alpha < 0 &&
        !png_get_valid(pass->png, pass->info, PNG_INFO_tRNS))
        tx_notice(file->input->path, "its tRNS chunk is invalid, so the image is read as opaque");
}

static bool describe(struct pass *pass, void *context)
{
    struct tx_png_file *file = context;
    png_uint_32 width = png_get_image_width(pass->png, pass->info);
    png_uint_32 height = png_get_image_height(pass->png, pass->info);
    int colour_type = png_get_color_type(pass->png, pass->info);
    file->depth = png_get_bit_depth(pass->png, pass->info);
    file->channels = png_get_channels(pass->png, pass->info);
    file->row_size = png_get_rowbytes(pass->png, pass->info);
    file->interlaced = png_get_interlace_type(pass->png, pass->info) != PNG_INTERLACE_NONE;

    if (pass->past_limit)
        return tx_fail(pass->err, "a chunk inflates past the limit of 64 MiB a metadata block");
    if (*pass->broken &&
        !tx_fail(pass->err, "corrupt: its %s chunk fails its checksum", pass->broken) &&
        !tx_salvages_without(file->input, "it", pass->err))
        return false;
    if (!tx_check_size(width, height, file->channels, pass->err))
        return false;
    if (file->row_size * height / TX_DEFLATE_MAX_RATIO > file->map.data_end - file->map.data_start)
        return tx_fail(pass->err, "corrupt: it claims %ux%u texels, but is too small to hold them",
                       width, height);

    struct tx_image *image = &file->image;
    *image =
        tx_image_plain((int)width, (int)height, file->channels, file->depth == 16 ? TX_U16 : TX_U8);
    image->bits = file->depth;
    image->model = colour_type & PNG_COLOR_MASK_COLOR ? TX_MODEL_RGB : TX_MODEL_GREY;
    if (colour_type == PNG_COLOR_TYPE_PALETTE) {
        if (!read_palette(pass, file))
            return false;
    } else {
        image->significant_bits = read_significant_bits(pass, file);
        if (colour_type & PNG_COLOR_MASK_ALPHA)
            image->alpha = file->channels - 1;
        else
            read_key(pass, file);
    }
    notice_losses(pass, file);
    const struct tx_input *input = file->input;
    if (!tx_png_read_metadata(pass->png, pass->info, input->path, &file->metadata, pass->err))
        return false;
    if (*file->map.unknown)
        tx_metadata_lose(file->metadata, "the PNG chunk%s%s", file->map.unknown[5] ? "s" : "",
                         file->map.unknown);
    if (pass->too_many_texts)
        tx_metadata_lose(file->metadata, "the texts past the limit of 20,000");
    return tx_picture_finish_metadata(input, file->metadata, image, pass->err);
}

static void close_reader(struct tx_reader *reader)
{
    struct tx_png_file *file = (struct tx_png_file *)reader;
    tx_metadata_free(file->metadata);
    free(file->palette);
    free(file);
}

static bool check_signature(const struct tx_input *input, struct tx_error *err)
{
    uint8_t signature[TX_PNG_SIGNATURE_SIZE];
    if (!tx_read_at(input->fd, signature, sizeof signature, 0, err))
        return false;
    if (png_sig_cmp(signature, 0, sizeof signature) != 0)
        return tx_fail(err, "corrupt: the PNG signature is damaged, as by a transfer in text mode");
    return true;
}

static bool open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err)
{
    struct tx_png_file *file = calloc(1, sizeof *file);
    if (!file)
        return tx_fail_memory(err);
    file->reader = tx_picture_reader(&tx_png_format, input);
    file->reader.open_page = tx_png_open_page;
    file->reader.close = close_reader;
    file->input = input;
    file->memory = options->memory;
    if (!check_signature(input, err) || !tx_png_map_chunks(input, &file->map, err) ||
        !run_pass(file, describe, file, err)) {
        close_reader(&file->reader);
        return false;
    }
    *reader = &file->reader;
    return true;
}

const struct tx_format tx_png_format = {
    "png",
    {"png"},
    {"PNG", TX_TYPE_BIT(TX_U8) | TX_TYPE_BIT(TX_U16), .picture = true, .compression = true,
     .palettes = TX_ANY_PALETTES, .metadata = TX_PICTURE_METADATA},
    recognise,
    open_reader,
    tx_png_open_writer,
};
