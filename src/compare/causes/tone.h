/* A few pairs of values, on which a curve from one to the other is fitted. */
#pragma once

#include "compare/causes/inquiry.h"

enum { TX_MOST_TONES = 2000 };

struct tx_tones {
    int count;
    struct tx_tone {
        double from, to, weight;
    } list[TX_MOST_TONES];
};

/* Leaves out alpha. */
void tx_pick_tones(const struct tx_inquiry *inquiry, const struct tx_guess *base,
                   struct tx_tones *tones);

static inline double tx_tone_error(const struct tx_tones *tones)
{
    double squares = 0;
    for (const struct tx_tone *tone = tones->list; tone < tones->list + tones->count; tone++)
        squares += tone->weight * (tone->to - tone->from) * (tone->to - tone->from);
    return squares;
}

/* Rounded and clipped as ACTUAL would hold it. */
double tx_as_stored(const struct tx_inquiry *inquiry, double value);
