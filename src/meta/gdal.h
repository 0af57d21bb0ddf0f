/* GDAL's metadata tag: XML items with a name and, optionally, a band and a domain. */
#pragma once

#include "meta/content.h"
#include "meta/xml.h"

/* The tag's tree, or NULL; the caller frees it. */
struct tx_xml *tx_gdal_parse(const struct tx_metadata *metadata);

struct tx_xml *tx_gdal_first_item(const struct tx_xml *document);

/* The first band's item with this role, such as "scale" or "unittype"; or NULL. */
const char *tx_gdal_band_value(const struct tx_xml *document, const char *role);
