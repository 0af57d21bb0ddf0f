/* GDAL's metadata tag: XML items with a name and, optionally, a band and a domain. */
#pragma once

#include "meta/core/content.h"
#include "meta/core/xml.h"

/* The tag's tree, or NULL; the caller frees it. */
struct tx_xml *tx_gdal_parse(const struct tx_metadata *metadata);

/* The same, but an empty list if there is none, to add items to. */
struct tx_xml *tx_gdal_open(const struct tx_metadata *metadata);

struct tx_xml *tx_gdal_first_item(const struct tx_xml *document);

/* Adds an item at the end of the list. NULL without memory. */
struct tx_xml *tx_gdal_add_item(struct tx_xml *list, const char *name, const char *value);

/* A sample stands for sample * scale + offset, in `unit`. */
struct tx_calibration {
    bool stated; /* false if the scale and offset are only the defaults */
    double scale, offset;
    const char *unit; /* borrowed from the document; NULL if it names none */
};

struct tx_calibration tx_gdal_calibration(const struct tx_xml *document, int band);

/* Metres in a unit of length, by the names that bands give it; 0 if it is unknown or NULL. */
double tx_length_unit(const char *name);
