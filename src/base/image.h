/* The description of one page: everything but its samples. */
#pragma once

#include "base/error.h"
#include "kernels/types.h"

enum { TX_MAX_SIDE = 2000000, TX_MAX_CHANNELS = 1024, TX_MAX_PAGES = 1000000 };
#define TX_MAX_TEXELS ((int64_t)1 << 36)
#define TX_MAX_METADATA ((size_t)64 << 20)

/* What the first channels mean. Any after them are alpha or plain bands. */
enum tx_model {
    TX_MODEL_GREY,
    TX_MODEL_RGB,
    TX_MODEL_PALETTE,
    TX_MODEL_CMYK,
    TX_MODEL_LAB, /* as TIFF stores it: in an unsigned type, a and b are two's complement */
};

struct tx_palette {
    int size;
    enum tx_type type; /* of the colours when expanded: TX_U8 or TX_U16 */
    bool has_alpha;
    uint16_t colours[][4]; /* RGBA, on the scale of `type` */
};

struct tx_image {
    int width, height;
    int channels; /* as held in memory, the mask included */
    enum tx_type type;

    /* The depth in the file, at most that of `type`. Grey of 1, 2 or 4 bits is held scaled to
     * 0..255; palette indices and all other depths keep their numbers. */
    int bits;
    int significant_bits; /* PNG's sBIT: samples are scaled up from this depth; 0 if unknown */

    enum tx_model model;
    /* The file shows its lowest grey as white. Below 8 bits the samples are held inverted, so that
     * zero is black; from 8 bits up they are held as stored. */
    bool min_is_white;
    int alpha; /* the channel that the file marks as alpha, or -1 */
    bool premultiplied;
    bool mask; /* the last channel is not data: it is 0 where a texel is missing, else not */
    bool has_nodata;
    double nodata;
    int orientation; /* 1 to 8, as in TIFF and EXIF; 1 is upright */

    /* Both are borrowed from whoever made the description, and may be NULL. */
    const struct tx_palette *palette;
    const struct tx_metadata *metadata;
};

/* Arrays, not pointers, so that other constant tables can refer to them. */
extern const char tx_type_names[TX_TYPE_COUNT][4];

/* A description with nothing special: RGB if it has three channels, else grey with bands. */
struct tx_image tx_image_plain(int width, int height, int channels, enum tx_type type);

/* Fails, naming the limit, if a page of this size is empty or too large. */
bool tx_check_size(int64_t width, int64_t height, int64_t channels, struct tx_error *err);

/* The caller frees the copy. */
bool tx_palette_copy(const struct tx_palette *palette, struct tx_palette **copy,
                     struct tx_error *err);

/* How many channels the colour model itself takes. */
int tx_model_channels(enum tx_model model);

/* The value of white or opaque: 255, 4095 for 12 bits, 32767 for i16, 1 for floats. */
double tx_image_full_scale(const struct tx_image *image);

/* The lowest and highest finite values of a type. */
double tx_type_lowest(enum tx_type type);
double tx_type_highest(enum tx_type type);

/* A value as a float type stores it. */
double tx_stored_value(enum tx_type type, double value);

static inline int tx_image_bands(const struct tx_image *image)
{
    return image->channels - image->mask;
}

static inline size_t tx_image_texel_size(const struct tx_image *image)
{
    return (size_t)image->channels * (size_t)tx_type_size(image->type);
}

static inline size_t tx_image_row_size(const struct tx_image *image)
{
    return (size_t)image->width * tx_image_texel_size(image);
}

/* Whether a float cannot hold every value of the type. */
static inline bool tx_type_needs_double(enum tx_type type)
{
    return type == TX_U32 || type == TX_I32 || type == TX_F64;
}

static inline bool tx_is_packed_grey(const struct tx_image *image)
{
    return image->model == TX_MODEL_GREY && image->bits < 8 && 8 % image->bits == 0;
}
