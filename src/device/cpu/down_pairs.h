/* tx_weigh_taps down the columns of two output rows at once, so that a sample that both reach is
 * loaded and widened once.
 *
 * Stored u8 and u16 are picked out of 32-bit words, which is far cheaper than spreading them in
 * order. That shuffles the columns of a group, and a transposition puts them back for nothing. */
#pragma once

#include "kernels/resize.h"

enum { GROUP_VECTORS = 4, GROUP_SAMPLES = GROUP_VECTORS * TX_LANES };

typedef int32_t lane_words __attribute__((vector_size(TX_LANES * sizeof(int32_t))));
typedef uint32_t unsigned_words __attribute__((vector_size(sizeof(lane_words))));

/* How many samples apart the lanes of a vector are. */
TX_KERNEL int lane_step(enum tx_type type)
{
    return type == TX_REAL_TYPE ? 1 : 4 / tx_type_size(type);
}

/* Whether each vector gets one band, so that colours can be multiplied by the last one. */
TX_KERNEL bool alpha_suits_groups(const struct tx_load *load)
{
    return load->alpha == load->bands - 1 && load->bands > 1 &&
           lane_step(load->type) % load->bands == 0;
}

/* `weighed` is 0, or the bands of a texel whose last is alpha. */
TX_KERNEL void load_group(const uint8_t *src, enum tx_type type, int weighed,
                          tx_lanes group[GROUP_VECTORS])
{
    int step = lane_step(type), bits = 32 / step;
    TX_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
        if (type == TX_REAL_TYPE) {
            group[v] = tx_lanes_load((const real *)src + v * TX_LANES);
            continue;
        }
        unsigned_words words;
        memcpy(&words, src + v / step * sizeof words, sizeof words);
        words = words >> v % step * bits & UINT32_MAX >> (32 - bits);
        group[v] = __builtin_convertvector((lane_words)words, tx_lanes);
    }
    TX_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++)
        if (weighed && v % weighed != weighed - 1)
            group[v] *= group[v | (weighed - 1)];
}

/* Two outputs, the second of which starts `lag` rows after the first. */
struct row_pair {
    const real *weights[2];
    int taps, lag;
    size_t pitch;
};

/* Adds the rows from `top` to before `end` to the sums of outputs `from` to `to`. */
TX_KERNEL void add_rows(struct row_pair pair, const uint8_t *src, enum tx_type type, int weighed,
                        int top, int end, int from, int to, tx_lanes sums[2][GROUP_VECTORS])
{
    for (ptrdiff_t j = top; j < end; j++) {
        tx_lanes group[GROUP_VECTORS];
        load_group(src + j * pair.pitch, type, weighed, group);
        TX_UNROLL
        for (int k = from; k <= to; k++) {
            TX_UNROLL
            for (int v = 0; v < GROUP_VECTORS; v++)
                sums[k][v] = tx_lanes_fma(pair.weights[k][j - k * pair.lag], group[v], sums[k][v]);
        }
    }
}

TX_KERNEL void weigh_pair(struct row_pair pair, const uint8_t *src, enum tx_type type, int weighed,
                          int samples, real *restrict dst, ptrdiff_t stride)
{
    for (ptrdiff_t s = 0; s < samples; s += GROUP_SAMPLES) {
        const uint8_t *columns = src + s * tx_type_size(type);
        tx_lanes sums[2][GROUP_VECTORS] = {0};
        int lag = pair.lag, taps = pair.taps;
        add_rows(pair, columns, type, weighed, 0, TX_MIN(lag, taps), 0, 0, sums);
        add_rows(pair, columns, type, weighed, lag, taps, 0, 1, sums);
        add_rows(pair, columns, type, weighed, TX_MAX(lag, taps), lag + taps, 1, 1, sums);
        TX_UNROLL
        for (int i = 0; i < 2 * GROUP_VECTORS; i++)
            tx_lanes_store(dst + i / GROUP_VECTORS * stride + s + i % GROUP_VECTORS * TX_LANES,
                           sums[i / GROUP_VECTORS][i % GROUP_VECTORS]);
    }
}
