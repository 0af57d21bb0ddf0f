#include "meta/geo/gdal.h"

#include "meta/core/follow.h"

#include <stdlib.h>
#include <strings.h>

struct tx_xml *tx_gdal_parse(const struct tx_metadata *metadata)
{
    const char *text = tx_tags_text(&metadata->tags[TX_TAGS_MAIN], TX_TAG_GDAL_METADATA);
    return text ? tx_xml_parse(text) : NULL;
}

struct tx_xml *tx_gdal_open(const struct tx_metadata *metadata)
{
    struct tx_xml *document = tx_gdal_parse(metadata);
    return document ? document : tx_xml_parse("<GDALMetadata/>");
}

struct tx_xml *tx_gdal_first_item(const struct tx_xml *document)
{
    return tx_xml_child(tx_xml_child(document, "GDALMetadata"), "Item");
}

/* GDAL escapes an item's text once more than XML needs. */
struct tx_xml *tx_gdal_add_item(struct tx_xml *list, const char *name, const char *value)
{
    char *escaped = malloc(5 * strlen(value) + 1), *end = escaped;
    struct tx_xml *item = escaped ? tx_xml_insert(list, list->last, "Item") : NULL;
    if (item) {
        for (*end = '\0'; *value; value++)
            end = stpcpy(end, *value == '&' ? "&amp;" : (char[]){*value, '\0'});
        tx_xml_set(item, "name", name);
        tx_xml_set_text(item, escaped);
    }
    free(escaped);
    return item;
}

static bool has(const struct tx_xml *item, const char *attribute, const char *start)
{
    const char *value = tx_xml_get(item, attribute);
    return value && strncasecmp(value, start, strlen(start)) == 0;
}

static double number_in(const struct tx_xml *item, double otherwise)
{
    char *end;
    double value = strtod(tx_xml_text(item), &end);
    return end > tx_xml_text(item) && isfinite(value) ? value : otherwise;
}

struct tx_calibration tx_gdal_calibration(const struct tx_xml *document, int band)
{
    struct tx_calibration calibration = {.scale = 1};
    for (struct tx_xml *item = tx_gdal_first_item(document); item;
         item = tx_xml_sibling(item, "Item")) {
        if (tx_xml_get_number(item, "sample", -1) != band)
            continue;
        if (has(item, "role", "scale"))
            calibration.scale = number_in(item, 1);
        else if (has(item, "role", "offset"))
            calibration.offset = number_in(item, 0);
        else if (has(item, "role", "unittype") && *tx_xml_text(item))
            calibration.unit = tx_xml_text(item);
        calibration.stated |= has(item, "role", "scale") || has(item, "role", "offset");
    }
    return calibration;
}

static bool is_calibration(const struct tx_xml *item)
{
    return has(item, "role", "scale") || has(item, "role", "offset") ||
           has(item, "role", "unittype");
}

static bool stays_true(const struct tx_follow *follow, const struct tx_xml *item)
{
    const struct tx_change *change = follow->change;
    if (has(item, "domain", "IMAGE_STRUCTURE") || has(item, "name", "OVERVIEW_RESAMPLING"))
        return false;
    if (has(item, "name", "NODATA_VALUES"))
        return !change->channels && !change->values_changed && change->to->alpha < 0;
    if (has(item, "domain", "TILING_SCHEME"))
        return !follow->moved;
    if (has(item, "name", "STATISTICS_") || has(item, "role", "rat"))
        return !change->samples_changed;
    if (has(item, "role", "colorinterp"))
        return !change->colours_changed && !change->channels;
    return !is_calibration(item) || !change->values_changed;
}

/* The output band that a source band became, or -1. */
static int band_in_output(const struct tx_change *change, double band)
{
    for (int i = 0; i < tx_image_bands(change->to); i++)
        if ((change->channels ? change->channels[i] : i) == band)
            return i;
    return -1;
}

bool tx_gdal_follow(struct tx_follow *follow, struct tx_error *err)
{
    const struct tx_change *change = follow->change;
    struct tx_xml *document = tx_gdal_parse(follow->result);
    if (!document) {
        if (change->samples_changed && tx_tags_remove(follow->tags, TX_TAG_GDAL_METADATA))
            tx_follow_dropped(follow, "GDAL's metadata", "it is malformed");
        return true;
    }
    bool lost_calibration = false;
    for (struct tx_xml *item = tx_gdal_first_item(document); item;
         item = tx_xml_sibling(item, "Item")) {
        item->removed = !stays_true(follow, item);
        lost_calibration |= is_calibration(item) && (item->removed || change->to_picture);
        if (tx_xml_get(item, "sample")) {
            int band = band_in_output(change, tx_xml_get_number(item, "sample", -1));
            item->removed |= band < 0;
            tx_xml_set_number(item, "sample", band);
        }
    }
    static const char calibration[] = "the bands' scale, offset and unit";
    if (lost_calibration && change->values_changed)
        tx_follow_dropped(follow, calibration, "the values have changed");
    else if (lost_calibration)
        tx_follow_unheld(follow, calibration, "them");
    tx_tags_remove(follow->tags, TX_TAG_GDAL_METADATA);
    bool ok = !tx_gdal_first_item(document) ||
              tx_xml_store(document, follow->tags, TX_TAG_GDAL_METADATA, TIFF_ASCII, err);
    tx_xml_free(document);
    return ok;
}

double tx_length_unit(const char *name)
{
    static const struct {
        const char *name;
        double metres;
    } units[] = {
        {"ft", 0.3048},
        {"foot", 0.3048},
        {"feet", 0.3048},
        {"US survey foot", 1200.0 / 3937},
        {"ftUS", 1200.0 / 3937},
        {"us-ft", 1200.0 / 3937},
        {"Foot_US", 1200.0 / 3937},
        {"mm", 0.001},
        {"cm", 0.01},
        {"dm", 0.1},
        {"km", 1000},
        {"m", 1},
        {"metre", 1},
    };
    for (size_t i = 0; name && i < TX_COUNT(units); i++)
        if (strcasecmp(name, units[i].name) == 0)
            return units[i].metres;
    return 0;
}
