#include "device/texture_unit.h"

#include <float.h>

bool tx_texture_can_filter(enum tx_type type)
{
    return tx_type_size(type) <= 2 || type == TX_F32;
}

static void split_weights(int a, int b, int weights[4])
{
    weights[3] = (a * b + 128) >> 8;
    weights[1] = a - weights[3];
    weights[2] = b - weights[3];
    weights[0] = 256 - a - b + weights[3];
}

/* The value of the last of `bits` significant bits of a float. */
static double last_place(double value, enum tx_type type, int bits)
{
    int least_exponent = type == TX_F16 ? -14 : -126;
    return ldexp(1,
                 (value == 0 ? least_exponent : TX_MAX(ilogb(value), least_exponent)) + 1 - bits);
}

static double flush_subnormal(double value, enum tx_type type)
{
    return type == TX_F32 && fabs(value) < FLT_MIN ? copysign(0, value) : value;
}

/* The taps are cut to four bits below the last place of the largest that has weight, and their
 * exact sum is rounded with ties away from zero. */
static float blend_floats(enum tx_type type, const double taps[4], const int weights[4], int a,
                          int b)
{
    const bool takes_part[4] = {true, a, b, a && b}; /* even if its weight has rounded to 0 */
    int bits = type == TX_F16 ? 11 : 24;
    double largest = 0, sum = -0.0;
    for (int t = 0; t < 4; t++)
        largest = weights[t] && isfinite(taps[t]) ? fmax(largest, fabs(taps[t])) : largest;
    double step = last_place(largest, type, bits + 4);
    for (int t = 0; t < 4; t++) {
        double cut = trunc(flush_subnormal(taps[t], type) / step) * step;
        if (takes_part[t])
            sum += isinf(cut) ? cut : cut * weights[t] / 256;
    }
    if (!isfinite(sum))
        return (float)sum;
    step = last_place(sum, type, bits);
    return (float)flush_subnormal(round(sum / step) * step, type);
}

/* Integers are blended to 16-bit fractions of full scale. `sum` is in 256ths. */
static float blend_integers(enum tx_type type, int64_t sum)
{
    if (type == TX_U8 || type == TX_U16)
        return (float)((sum * (type == TX_U8 ? 257 : 1) + 128) >> 8) / 65535;
    /* For i8, 128/127 is taken as 1 + 2^-7 + 2^-15. */
    int64_t fraction =
        type == TX_I8 ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3) : (sum + 128) >> 8;
    return (float)TX_MAX(fraction, -32767) / 32767;
}

float tx_texture_blend(enum tx_type type, const double taps[4], int a, int b)
{
    int weights[4];
    split_weights(a, b, weights);
    if (tx_type_is_float(type))
        return blend_floats(type, taps, weights, a, b);
    int64_t sum = 0;
    for (int t = 0; t < 4; t++)
        sum += weights[t] * (int64_t)taps[t];
    return blend_integers(type, sum);
}

static float read_point(enum tx_type type, double texel)
{
    return tx_type_is_float(type) ? (float)texel
                                  : fmaxf((float)texel / (float)tx_type_highest(type), -1);
}

/* A border colour becomes a texel of the texture's own type. */
static double border_texel(enum tx_type type, double value)
{
    double high = tx_type_highest(type);
    if (!tx_type_is_float(type))
        return isnan(value)
                   ? 0
                   : rint(TX_CLAMP(value, tx_type_is_signed_integer(type) ? -high : 0, high));
    value = (float)value;
    if (type == TX_F32 || !isfinite(value))
        return value;
    double step = last_place(value, type, 11);
    return TX_CLAMP(trunc(value / step) * step, -high, high);
}

/* How many fraction bits of a normalized coordinate are kept, on both axes. */
static int normalized_bits(const struct tx_image *image)
{
    int side = TX_MAX(image->width, image->height);
    return side <= 8192 ? 21 : side <= 65536 ? 22 : 23;
}

/* The first tap along one axis, and how many 256ths past its centre the point lies. */
static int locate(const struct tx_probe *probe, enum tx_address mode, int side, double x,
                  int *fraction)
{
    x = isnan(x) ? 0 : TX_CLAMP(flush_subnormal(x, TX_F32), -0x1p60, 0x1p60);
    if (probe->normalized) {
        double steps = ldexp(1, normalized_bits(probe->image));
        x = floor(x * steps) / steps * side;
    }
    x = tx_address_reduce(mode, x, side);
    int position = probe->linear ? (int)floor((x - 0.5) * 256 + 0.5) : 256 * (int)floor(x);
    if (mode == TX_CLAMP_EDGE)
        position = TX_CLAMP(position, 0, (side - 1) * 256);
    *fraction = position & 255;
    return position >> 8;
}

struct tx_texture_taps tx_texture_taps_of(const struct tx_probe *probe, int point)
{
    enum tx_address modes[2];
    for (int a = 0; a < 2; a++)
        modes[a] =
            probe->normalized || probe->address[a] == TX_BORDER ? probe->address[a] : TX_CLAMP_EDGE;
    int width = probe->image->width, height = probe->image->height;
    struct tx_texture_taps taps = {.count = probe->linear ? 4 : 1};
    int x = locate(probe, modes[0], width, probe->points[2 * point], &taps.a);
    int y = locate(probe, modes[1], height, probe->points[2 * point + 1], &taps.b);
    split_weights(taps.a, taps.b, taps.weight);
    for (int t = 0; t < 4; t++) {
        taps.x[t] = x + t % 2;
        taps.y[t] = y + t / 2;
        taps.column[t] = tx_address_index(modes[0], taps.x[t], width);
        taps.row[t] = tx_address_index(modes[1], taps.y[t], height);
    }
    return taps;
}

double tx_texture_texel(const struct tx_probe *probe, const struct tx_texture_taps *taps, int t,
                        int c)
{
    const struct tx_image *image = probe->image;
    if (taps->row[t] == TX_OUTSIDE || taps->column[t] == TX_OUTSIDE)
        return border_texel(image->type, probe->border[c]);
    size_t texel = (size_t)taps->row[t] * image->width + taps->column[t];
    return tx_sample_get(probe->samples, image->type, texel * image->channels + c);
}

void tx_texture_read(const struct tx_probe *probe, int point)
{
    const struct tx_image *image = probe->image;
    struct tx_texture_taps taps = tx_texture_taps_of(probe, point);
    for (int c = 0; c < image->channels; c++) {
        double values[4];
        for (int t = 0; t < 4; t++)
            values[t] = tx_texture_texel(probe, &taps, t, c);
        probe->readings[(size_t)point * image->channels + c] =
            probe->linear ? tx_texture_blend(image->type, values, taps.a, taps.b)
                          : read_point(image->type, values[0]);
    }
}
