#pragma once

#include "meta/core/tags.h"

/* Writes Photoshop's resources, with the IPTC tag as one of them if they lack it. */
void tx_photoshop_put(const struct tx_tags *tags, FILE *stream);
