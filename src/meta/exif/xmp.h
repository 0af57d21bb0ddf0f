/* XMP packets. */
#pragma once

#include "meta/core/content.h"

/* The orientation that the packet states; 1 if there is none. */
int tx_xmp_orientation(const struct tx_metadata *metadata);
