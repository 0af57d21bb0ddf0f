#include "format/tiff/layout.h"

#include "codec/inflate.h"
#include "format/damage.h"

#include <float.h>
#include <stdlib.h>

/* A strip above these decoded sizes is streamed: the first if it is the only one. */
enum { LONE_STRIP_LIMIT = 1 << 20, STRIP_LIMIT = 32 << 20 };

static const struct codec {
    int compression;
    const char *name;
    bool predicts; /* its predictor works on whole rows, apart from the codec */
    bool streams;  /* libtiff decodes it a row at a time */
    int max_ratio; /* of decoded to stored size; 0 if there is no useful bound */
} codecs[] = {
    {COMPRESSION_NONE, "none", false, false, 1},
    {COMPRESSION_ADOBE_DEFLATE, "deflate", true, true, TX_DEFLATE_MAX_RATIO},
    {COMPRESSION_DEFLATE, "deflate", true, true, TX_DEFLATE_MAX_RATIO},
    {COMPRESSION_LZW, "lzw", true, true, 4096},
    {COMPRESSION_ZSTD, "zstd", true, true, 1 << 16},
    {COMPRESSION_LZMA, "lzma", true, true, 1 << 16},
    {COMPRESSION_PACKBITS, "packbits", false, true, 64},
    {COMPRESSION_CCITTRLE, "ccitt rle", false, true, 0},
    {COMPRESSION_CCITTRLEW, "ccitt rle", false, true, 0},
    {COMPRESSION_CCITTFAX3, "ccitt g3", false, true, 0},
    {COMPRESSION_CCITTFAX4, "ccitt g4", false, true, 0},
    {COMPRESSION_JPEG, "jpeg", false, true, 0},
    {COMPRESSION_OJPEG, "old jpeg", false, false, 0},
    {COMPRESSION_WEBP, "webp", false, false, 0},
    {COMPRESSION_LERC, "lerc", false, false, 0},
    {COMPRESSION_JBIG, "jbig", false, false, 0},
    {COMPRESSION_SGILOG, "sgilog", false, false, 0},
    {COMPRESSION_SGILOG24, "sgilog", false, false, 0},
    {COMPRESSION_PIXARLOG, "pixarlog", false, false, 0},
    {COMPRESSION_THUNDERSCAN, "thunderscan", false, false, 0},
    {COMPRESSION_NEXT, "next", false, false, 0},
    {COMPRESSION_JP2000, "jpeg 2000", false, false, 0},
    {33003, "jpeg 2000", false, false, 0}, /* Aperio's */
    {33005, "jpeg 2000", false, false, 0},
    {34933, "png", false, false, 0},
    {34934, "jpeg xr", false, false, 0},
    {50002, "jpeg xl", false, false, 0},
    {52546, "jpeg xl", false, false, 0},
    {0, "other", false, false, 0},
};

static const struct codec *codec_of(int compression)
{
    const struct codec *codec = codecs;
    while (codec->compression && codec->compression != compression)
        codec++;
    return codec;
}

static int short_field(TIFF *tiff, uint32_t tag, int otherwise)
{
    uint16_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag, uint32_t otherwise)
{
    uint32_t value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static bool choose_type(int format, int bits, enum tx_type *type, struct tx_error *err)
{
    if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return tx_fail(err, "complex samples are not supported");
    if (format == SAMPLEFORMAT_IEEEFP) {
        *type = bits == 16 ? TX_F16 : bits == 64 ? TX_F64 : TX_F32;
        return bits == 16 || bits == 24 || bits == 32 || bits == 64 ||
               tx_fail(err, "%d-bit floats are not supported", bits);
    }
    *type = (format == SAMPLEFORMAT_INT ? TX_I8 : TX_U8) + (bits > 8) + (bits > 16);
    return (bits >= 1 && bits <= 64) || tx_fail(err, "%d-bit samples are not supported", bits);
}

/* Colour maps are 16-bit, but many hold 8-bit colours, scaled in one of three ways. */
static int palette_divisor(uint16_t *const map[3], int size)
{
    bool by_257 = true, by_256 = true, small = true;
    for (int i = 0; i < 3 * size; i++) {
        int value = map[i % 3][i / 3];
        by_257 &= value % 257 == 0;
        by_256 &= value % 256 == 0;
        small &= value < 256;
    }
    return by_257 ? 257 : by_256 ? 256 : small;
}

static bool read_palette(struct tx_image *image, TIFF *tiff, struct tx_error *err)
{
    uint16_t *map[3];
    if (image->type > TX_U16 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]))
        return tx_fail(err, "damaged: a palette image without a usable colour map");
    int size = 1 << image->bits, divisor = palette_divisor(map, size);
    struct tx_palette *palette = malloc(sizeof *palette + size * sizeof palette->colours[0]);
    if (!palette)
        return tx_fail_memory(err);
    *palette = (struct tx_palette){.size = size, .type = divisor ? TX_U8 : TX_U16};
    for (int i = 0; i < size; i++) {
        for (int c = 0; c < 3; c++)
            palette->colours[i][c] = map[c][i] / TX_MAX(divisor, 1);
        palette->colours[i][3] = divisor ? UINT8_MAX : UINT16_MAX;
    }
    image->palette = palette;
    return true;
}

/* GDAL shows a colour map on grey as a palette. ImageJ means one as a way to show measurements. */
static bool has_class_colours(const struct tx_image *image, TIFF *tiff,
                              const struct tx_directory *directory)
{
    const struct tx_entry *entry = tx_directory_find(directory, TIFFTAG_COLORMAP);
    const char *description;
    uint16_t *map[3];
    return entry && image->type <= TX_U16 && image->channels <= 2 &&
           entry->count == (uint64_t)3 << image->bits &&
           TIFFGetField(tiff, TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]) &&
           !(TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) &&
             strncmp(description, "ImageJ=", 7) == 0);
}

static enum tx_model model_of(TIFF *tiff, int photometric, int colours)
{
    switch (photometric) {
    case PHOTOMETRIC_PALETTE:
        return TX_MODEL_PALETTE;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
        return colours >= 3 ? TX_MODEL_RGB : TX_MODEL_GREY;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
        return colours >= 3 ? TX_MODEL_LAB : TX_MODEL_GREY;
    case PHOTOMETRIC_SEPARATED:
        return colours >= 4 && short_field(tiff, TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK
                   ? TX_MODEL_CMYK
                   : TX_MODEL_GREY;
    default:
        return TX_MODEL_GREY;
    }
}

/* OpenCV writes RGBA without saying what the fourth sample is. libtiff makes up the tag. */
static void find_alpha(struct tx_image *image, TIFF *tiff, const struct tx_directory *directory)
{
    if (image->model == TX_MODEL_RGB && image->channels == 4 &&
        !tx_directory_find(directory, TIFFTAG_EXTRASAMPLES)) {
        image->alpha = 3;
        return;
    }
    uint16_t count, *kinds;
    if (!TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds))
        return;
    for (int i = 0; i < count && image->alpha < 0; i++) {
        int channel = image->channels - count + i;
        if (kinds[i] != EXTRASAMPLE_UNSPECIFIED && channel >= tx_model_channels(image->model)) {
            image->alpha = channel;
            image->premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
        }
    }
}

static bool read_image(struct tx_tiff_layout *layout, TIFF *tiff,
                       const struct tx_directory *directory, struct tx_error *err)
{
    uint32_t width = long_field(tiff, TIFFTAG_IMAGEWIDTH, 0);
    uint32_t height = long_field(tiff, TIFFTAG_IMAGELENGTH, 0);
    int channels = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    int bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    enum tx_type type;
    if (!tx_check_size(width, height, channels, err) ||
        !choose_type(short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT), bits, &type, err))
        return false;
    if (long_field(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return tx_fail(err, "volumes in one directory (ImageDepth) are not supported; save the "
                            "slices as pages");
    if (layout->photometric == PHOTOMETRIC_ITULAB)
        return tx_fail(err, "ITU Lab colour is not supported");

    struct tx_image *image = &layout->image;
    *image = tx_image_plain((int)width, (int)height, channels, type);
    if (!tx_type_is_float(type))
        image->bits = TX_MIN(bits, 32);
    image->model = model_of(tiff, layout->photometric, channels);
    if (layout->photometric == PHOTOMETRIC_MINISBLACK && has_class_colours(image, tiff, directory))
        image->model = TX_MODEL_PALETTE;
    image->min_is_white = layout->photometric == PHOTOMETRIC_MINISWHITE;
    if (image->model == TX_MODEL_LAB && (image->bits != 8 * tx_type_size(type) || bits > 16) &&
        !tx_type_is_float(type))
        return tx_fail(err, "%d-bit Lab colour is not supported", bits);
    find_alpha(image, tiff, directory);
    layout->packing =
        (struct tx_packing){.type = type, .bits = bits, .scale = tx_packing_scale(image)};
    return image->model != TX_MODEL_PALETTE || read_palette(image, tiff, err);
}

/* GDAL has left these in files: "nan", "-1.#INF", "1.#QNAN" and "-9999,5". */
static bool parse_nodata(char *text, double *nodata)
{
    char *end, *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    *nodata = strtod(text, &end);
    if (*end == '#')
        *nodata = strncmp(end, "#INF", 4) == 0 ? copysign(INFINITY, *nodata) : NAN;
    return end != text;
}

/* The number stays exact, so that a copy says the same. But GDAL rounds it to the type of 32-bit
 * floats, which brings one beyond their range to its end or to infinity. */
static bool fit_nodata(const struct tx_image *image, double *nodata)
{
    if (image->type == TX_F32 && fabs(*nodata) > FLT_MAX)
        *nodata = (float)*nodata;
    if (tx_type_is_float(image->type))
        return true;
    *nodata = trunc(*nodata) * tx_packing_scale(image);
    return *nodata >= tx_type_lowest(image->type) && *nodata <= tx_image_full_scale(image);
}

static bool read_nodata(struct tx_tiff_layout *layout, const struct tx_directory *directory,
                        struct tx_error *err)
{
    const struct tx_entry *entry = tx_directory_find(directory, TX_TAG_GDAL_NODATA);
    struct tx_image *image = &layout->image;
    struct tx_tags tags = {0};
    double value;
    bool ok = !entry || tx_entry_load(directory->container, entry, &tags, err);
    if (ok && tags.count && parse_nodata(tags.items[0].data, &value) && fit_nodata(image, &value)) {
        image->has_nodata = true;
        image->nodata = tx_is_held_inverted(image) ? tx_inverted(image, value) : value;
        layout->blank = value;
    }
    tx_tags_free(&tags);
    return ok;
}

static bool is_written_by(TIFF *tiff, const char *program)
{
    const char *software;
    return TIFFGetField(tiff, TIFFTAG_SOFTWARE, &software) && strstr(software, program);
}

/* Programs disagree on 24-bit integers. GDAL and tifffile pack them like any odd depth, from the
 * highest bit down; GraphicsMagick follows the file's byte order, and so does libtiff, which swaps
 * them. */
static bool has_high_byte_first(const struct tx_tiff_layout *layout, TIFF *tiff)
{
    bool swapped = TIFFIsByteSwapped(tiff);
    bool stored = swapped || !(layout->packing.type == TX_F32 || is_written_by(tiff, "Magick"));
    return stored && !(swapped && layout->method == TX_TIFF_LIBTIFF && layout->packing.bits == 24);
}

/* With most codecs the tag is a leftover that readers ignore, but tifffile always means it. */
static int predictor_of(const struct codec *codec, TIFF *tiff, const struct tx_directory *directory)
{
    if (codec->predicts)
        return short_field(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    bool meant =
        (codec->compression == COMPRESSION_PACKBITS || codec->compression == COMPRESSION_LERC) &&
        is_written_by(tiff, "tifffile");
    return meant ? (int)tx_directory_number(directory, TIFFTAG_PREDICTOR) : PREDICTOR_NONE;
}

static bool choose_method(struct tx_tiff_layout *layout, TIFF *tiff,
                          const struct tx_directory *directory, struct tx_error *err)
{
    const struct codec *codec = codec_of(layout->compression);
    layout->encoding = codec->name;

    int bits = layout->packing.bits;
    bool words = bits == 8 || bits == 16 || bits == 32 || bits == 64;
    bool reversed = short_field(tiff, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB;
    int predictor = predictor_of(codec, tiff, directory);
    bool undone_here =
        words && (predictor == PREDICTOR_HORIZONTAL || predictor == PREDICTOR_FLOATINGPOINT);
    bool deflate = layout->compression == COMPRESSION_ADOBE_DEFLATE ||
                   layout->compression == COMPRESSION_DEFLATE;

    if (layout->photometric == PHOTOMETRIC_YCBCR && layout->image.model == TX_MODEL_RGB &&
        (layout->compression != COMPRESSION_JPEG || layout->planes > 1)) {
        layout->method = TX_TIFF_YCBCR;
        layout->predictor = PREDICTOR_NONE;
        return (layout->image.type == TX_U8 && bits == 8 && layout->image.channels == 3) ||
               tx_fail(err, "YCbCr colour is supported only as three 8-bit samples");
    }
    if (layout->compression == COMPRESSION_NONE)
        layout->method = TX_TIFF_STORED;
    else if (deflate && !reversed && (undone_here || predictor == PREDICTOR_NONE))
        layout->method = TX_TIFF_INFLATE;
    else
        layout->method = TX_TIFF_LIBTIFF;

    /* The float predictor's bytes have one order in all files. libtiff, told that there is no
     * predictor, swaps them as it does all others, which must then be undone. */
    bool by_libtiff = layout->method == TX_TIFF_LIBTIFF, swapped = TIFFIsByteSwapped(tiff);
    layout->predictor = undone_here ? predictor : PREDICTOR_NONE;
    layout->libtiff_predicts = undone_here && codec->predicts;
    layout->swap_bytes = swapped && words && bits > 8 &&
                         by_libtiff == (layout->predictor == PREDICTOR_FLOATINGPOINT);
    layout->packing.big_endian = !words && has_high_byte_first(layout, tiff);
    layout->big_endian = swapped;
    layout->plain_codec = (deflate || layout->compression == COMPRESSION_LZW) && !reversed &&
                          (undone_here || predictor == PREDICTOR_NONE);
    layout->reverse_bits = reversed && layout->method == TX_TIFF_STORED;
    return true;
}

static bool read_grid(struct tx_tiff_layout *layout, TIFF *tiff, struct tx_error *err)
{
    const struct tx_image *image = &layout->image;
    uint32_t width = image->width, height = image->height;
    layout->tiled = TIFFIsTiled(tiff);
    if (layout->tiled) {
        width = long_field(tiff, TIFFTAG_TILEWIDTH, 0);
        height = long_field(tiff, TIFFTAG_TILELENGTH, 0);
    } else {
        height = TX_MIN(long_field(tiff, TIFFTAG_ROWSPERSTRIP, height), height);
    }
    if (width < 1 || height < 1 || width > 2 * TX_MAX_SIDE || height > 2 * TX_MAX_SIDE)
        return tx_fail(err, "damaged: its strips or tiles are %ux%u", width, height);
    layout->block_width = (int)width;
    layout->block_height = (int)height;
    layout->across = (int)tx_divide_up(image->width, width);
    layout->down = (int)tx_divide_up(image->height, height);

    if (layout->method == TX_TIFF_YCBCR)
        layout->packing.samples = image->channels;
    else
        layout->packing.samples = image->channels / layout->planes;
    layout->row_size = tx_packed_size(&layout->packing, layout->block_width);
    return true;
}

int tx_tiff_block_rows(const struct tx_tiff_layout *layout, int block_row)
{
    int left = layout->image.height - block_row * layout->block_height;
    return layout->tiled ? layout->block_height : TX_MIN(layout->block_height, left);
}

static bool check_block(const struct tx_tiff_layout *layout, size_t block, uint64_t file_size,
                        struct tx_error *err)
{
    const char *kind = layout->tiled ? "tile" : "strip";
    uint64_t offset = layout->offsets[block], size = layout->sizes[block];
    int rows = tx_tiff_block_rows(layout, (int)(block / layout->across % layout->down));
    uint64_t decoded = rows * layout->row_size;
    int max_ratio = layout->method == TX_TIFF_YCBCR ? 0 : codec_of(layout->compression)->max_ratio;
    if (offset == 0 && size == 0)
        return true;
    if (offset == 0 || size == 0 || (max_ratio && size < decoded / max_ratio))
        return tx_fail(err, "truncated or damaged: %s %zu is too short for the image's size", kind,
                       block);
    if (layout->method == TX_TIFF_STORED)
        size = decoded;
    return (offset <= file_size && size <= file_size - offset) ||
           tx_fail(err, "truncated: the file ends before %s %zu does", kind, block);
}

static bool read_blocks(struct tx_tiff_layout *layout, TIFF *tiff, const struct tx_input *input,
                        const struct tx_directory *directory, struct tx_error *err)
{
    /* Old JPEG files may keep their data elsewhere, and libtiff knows where to look. */
    if (layout->compression == COMPRESSION_OJPEG)
        return true;

    /* libtiff fills a short list with zeros, which would pass for blocks that are not stored. */
    size_t count = (size_t)layout->across * layout->down * layout->planes;
    const struct tx_entry *list = tx_directory_find(directory, TIFFTAG_TILEOFFSETS);
    if (!list)
        list = tx_directory_find(directory, TIFFTAG_STRIPOFFSETS);
    if (!list || list->count < count || count > directory->container->size)
        return tx_fail(err, "damaged: it lists too few strips or tiles for the image's size");

    layout->offsets = calloc(count, sizeof(uint64_t));
    layout->sizes = calloc(count, sizeof(uint64_t));
    if (!layout->offsets || !layout->sizes)
        return tx_fail_memory(err);
    for (size_t block = 0; block < count; block++) {
        layout->offsets[block] = TIFFGetStrileOffset(tiff, (uint32_t)block);
        layout->sizes[block] = TIFFGetStrileByteCount(tiff, (uint32_t)block);
        if (!check_block(layout, block, input->size, err)) {
            if (!tx_salvages(input, err))
                return false;
            layout->offsets[block] = TX_CLAMP(layout->offsets[block], 1, input->size);
            layout->sizes[block] =
                TX_MIN(layout->sizes[block], input->size - layout->offsets[block]);
            tx_notice(input->path, "%s; salvaged as far as it goes", err->cause);
        }
    }
    return true;
}

/* Stored strips that follow each other are read as one, in far fewer calls. */
static void join_strips(struct tx_tiff_layout *layout)
{
    uint64_t step = layout->block_height * layout->row_size;
    for (size_t i = 0; i < (size_t)layout->down * layout->planes; i++)
        if (!layout->offsets[i] ||
            (i % layout->down && layout->offsets[i] != layout->offsets[i - 1] + step))
            return;
    for (int plane = 0; plane < layout->planes; plane++) {
        layout->offsets[plane] = layout->offsets[(size_t)plane * layout->down];
        layout->sizes[plane] = layout->image.height * layout->row_size;
    }
    layout->block_height = layout->image.height;
    layout->down = 1;
}

/* Decides whether to stream, and refuses what the budget cannot hold even so. */
static bool plan_memory(struct tx_tiff_layout *layout, size_t memory, bool salvage,
                        struct tx_error *err)
{
    double strip = (double)layout->block_height * (double)tx_image_row_size(&layout->image);
    double limit = fmin(layout->down == 1 ? LONE_STRIP_LIMIT : STRIP_LIMIT, (double)memory / 4);

    /* Some writers let a PackBits run cross rows, which libtiff reads only in whole strips. */
    if (layout->compression == COMPRESSION_PACKBITS)
        limit = (double)memory / 4;
    else if (salvage) /* so that the rows before the damage are kept */
        limit = 0;
    layout->streamed = !layout->tiled && layout->method != TX_TIFF_YCBCR &&
                       codec_of(layout->compression)->streams && strip > limit;

    uint64_t largest = 0;
    size_t count = layout->sizes ? (size_t)layout->across * layout->down * layout->planes : 0;
    for (size_t block = 0; block < count; block++)
        largest = TX_MAX(largest, layout->sizes[block]);

    double need = (double)layout->row_size;
    if (layout->streamed && layout->method == TX_TIFF_LIBTIFF)
        need += (double)largest * layout->planes;
    else if (!layout->streamed && layout->method != TX_TIFF_STORED)
        need = need * layout->block_height * (layout->method == TX_TIFF_YCBCR ? 3 : 1) +
               (double)largest;
    return need <= (double)memory ||
           tx_fail(err, "decoding one %s needs %.0f MiB, more than --memory allows",
                   layout->tiled ? "tile" : "strip", ceil(need / (1 << 20)));
}

bool tx_tiff_check_codec(const struct tx_directory *directory, struct tx_error *err)
{
    int compression = (uint16_t)tx_directory_number(directory, TIFFTAG_COMPRESSION);
    const struct codec *codec = codec_of(compression);
    if (!compression || TIFFIsCODECConfigured(compression))
        return true;
    return codec->compression
               ? tx_fail(err, "its compression, %s, is not supported by the installed libtiff",
                         codec->name)
               : tx_fail(err, "TIFF compression %d is not supported", compression);
}

bool tx_tiff_layout_read(struct tx_tiff_layout *layout, TIFF *tiff, const struct tx_input *input,
                         const struct tx_directory *directory, bool masked, size_t memory,
                         struct tx_error *err)
{
    int samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    int compression = short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    bool fax = compression >= COMPRESSION_CCITTRLE && compression <= COMPRESSION_CCITTFAX4;
    int guess = fax            ? PHOTOMETRIC_MINISWHITE
                : samples >= 3 ? PHOTOMETRIC_RGB
                               : PHOTOMETRIC_MINISBLACK;
    *layout = (struct tx_tiff_layout){
        .compression = compression,
        .photometric = short_field(tiff, TIFFTAG_PHOTOMETRIC, guess),
        .planes = short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE ? samples : 1,
    };
    if (compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24)
        TIFFSetField(tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT);

    if (!read_image(layout, tiff, directory, err) || !read_nodata(layout, directory, err) ||
        !choose_method(layout, tiff, directory, err) || !read_grid(layout, tiff, err) ||
        !read_blocks(layout, tiff, input, directory, err))
        return false;
    if (layout->method == TX_TIFF_STORED && !layout->tiled)
        join_strips(layout);
    layout->image.mask = masked;
    layout->image.channels += masked;
    layout->packing.channels = layout->image.channels;
    return plan_memory(layout, memory, input->salvage, err);
}

void tx_tiff_layout_free(struct tx_tiff_layout *layout)
{
    free((void *)layout->image.palette);
    free(layout->offsets);
    free(layout->sizes);
    *layout = (struct tx_tiff_layout){0};
}
