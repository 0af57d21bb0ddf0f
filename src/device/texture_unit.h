/* A model of what tex2D<float> returns on NVIDIA's Hopper GPUs: see docs/texture-unit.md. */
#pragma once

#include "device/device.h"

bool tx_texture_can_filter(enum tx_type type);

/* Blends the texels at (0,0), (1,0), (0,1) and (1,1), `a` and `b` 256ths along x and y. */
float tx_texture_blend(enum tx_type type, const double taps[4], int a, int b);

/* The texels that one reading is made of. */
struct tx_texture_taps {
    int count;             /* 1 or 4 */
    int x[4], y[4];        /* before addressing */
    int column[4], row[4]; /* after; TX_OUTSIDE for the border */
    int weight[4];         /* in 256ths */
    int a, b;
};

struct tx_texture_taps tx_texture_taps_of(const struct tx_probe *probe, int point);

/* Channel `c` of tap `t`, in stored units. */
double tx_texture_texel(const struct tx_probe *probe, const struct tx_texture_taps *taps, int t,
                        int c);

/* Fills the readings of one of the probe's points. */
void tx_texture_read(const struct tx_probe *probe, int point);
