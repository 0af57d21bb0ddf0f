#include "device/texture_unit.h"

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

/* To a float with this many significant bits and this least exponent; ties away from zero. */
static float round_float(double value, int bits, int least_exponent)
{
    if (!isfinite(value) || value == 0)
        return (float)value;
    int exponent = TX_MAX(ilogb(value), least_exponent);
    return (float)ldexp(round(ldexp(value, bits - 1 - exponent)), exponent + 1 - bits);
}

static float to_reading(enum tx_type type, double mean)
{
    switch (type) {
    case TX_U8:
        return (float)floor(mean * 257 + 0.5) / 65535;
    case TX_U16:
        return (float)floor(mean + 0.5) / 65535;
    case TX_I8:
        return (float)fmax(floor(mean * 32767 / 127 + 0.5), -32767) / 32767;
    case TX_I16:
        return (float)fmax(floor(mean + 0.5), -32767) / 32767;
    case TX_F16:
        return round_float(mean, 11, -14);
    default:
        return round_float(mean, 24, -126);
    }
}

float tx_texture_blend(enum tx_type type, const double taps[4], int a, int b)
{
    int weights[4];
    split_weights(a, b, weights);
    double sum = 0;
    for (int t = 0; t < 4; t++)
        sum += weights[t] ? weights[t] * taps[t] : 0;
    return to_reading(type, sum / 256);
}

/* How many fraction bits of a normalized coordinate are kept. */
static int normalized_bits(int side)
{
    return side <= 8192 ? 21 : side <= 65536 ? 22 : 23;
}

/* The first tap along one axis, and how many 256ths past its centre the point lies. */
static int locate(const struct tx_probe *probe, enum tx_address mode, int side, double x,
                  int *fraction)
{
    x = isnan(x) ? 0 : TX_CLAMP(x, -0x1p60, 0x1p60);
    if (probe->normalized) {
        double steps = ldexp(1, normalized_bits(side));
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
        return probe->border[c];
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
            tx_texture_blend(image->type, values, taps.a, taps.b);
    }
}
