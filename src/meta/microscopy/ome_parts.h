/* An OME description, parsed once and held in parts. Each output of a split stack then costs only
 * the parts that describe it, however many planes and images the whole has. */
#pragma once

#include "meta/core/xml.h"
#include "meta/microscopy/stack_kinds.h"

/* Takes over a document, all of whose `count` Images have Pixels. */
bool tx_ome_take_apart(struct tx_xml *document, int count, struct tx_ome_parts **parts,
                       struct tx_error *err);

/* A new document with the Images and Planes of the selected pages, and no TiffData. NULL without
 * memory. */
struct tx_xml *tx_ome_assemble(const struct tx_ome_parts *parts,
                               const struct tx_selection *selection);

/* A count or an index, from an attribute. */
int tx_ome_number(const struct tx_xml *element, const char *name, int otherwise);

extern const char *const tx_ome_plane_names[TX_AXES];
