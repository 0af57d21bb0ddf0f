/* What a format can hold. Code outside src/format asks this, and never which format it is. */
#pragma once

#include "kernels/types.h"

enum tx_palette_support {
    TX_BARE_INDICES, /* it takes the indices, and loses their colours */
    TX_NO_PALETTES,  /* it takes the colours */
    TX_OPAQUE_PALETTES,
    TX_ANY_PALETTES,
};

enum tx_metadata_support {
    TX_NO_METADATA,
    TX_PICTURE_METADATA, /* a profile, resolution, EXIF, XMP and texts */
    TX_TIFF_METADATA,    /* any tag, so georeferencing and the axes of a stack too */
};

struct tx_holds {
    const char *title; /* the format's, for messages */
    unsigned types;    /* see TX_TYPE_BIT */

    /* Viewers show its samples as they are. So it has grey or RGB at full scale, with zero for
     * black, and a second or fourth channel is straight alpha, which marks missing texels. */
    bool picture;
    /* It says nothing of what its samples mean, and any order of axes is possible. */
    bool bare;

    bool pages, masks, compression;
    bool cmyk;    /* though it is a picture, its own CMYK can stay so */
    bool quality; /* it can be lossy */
    bool scans;   /* its chroma can be subsampled, and it can be progressive */
    bool tiles;   /* and overviews */
    enum tx_palette_support palettes;
    enum tx_metadata_support metadata;
};

#define TX_TYPE_BIT(type) (1U << (type))
enum { TX_EVERY_TYPE = TX_TYPE_BIT(TX_TYPE_COUNT) - 1 };
