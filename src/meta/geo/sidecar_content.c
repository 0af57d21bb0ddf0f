/* What world files and GDAL's .aux.xml say, as the tags that a GeoTIFF would have. */
#include "base/io.h"
#include "base/path.h"
#include "meta/geo/geo.h"
#include "meta/geo/sidecars.h"

#include <stdlib.h>
#include <strings.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

static bool read_six(const char *text, const char *separators, double numbers[6])
{
    for (int i = 0; i < 6; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !isfinite(numbers[i]) || (*end && !strchr(separators, *end)))
            return false;
        text = end + strspn(end, separators);
    }
    return true;
}

/* Its numbers go down the columns, and count from the first texel's centre. */
static bool take_world(char *text, struct tx_metadata *metadata, struct tx_error *err)
{
    for (char *comma = strchr(text, ','); comma; comma = strchr(comma, ','))
        *comma = '.';
    double w[6];
    if (!read_six(text + strspn(text, byte_order_mark), " \t\r\n\x1a", w) ||
        w[0] * w[3] == w[1] * w[2])
        return tx_fail(err, "a world file holds six numbers, one a line");
    tx_geo_set_transform(metadata, (double[]){w[0], w[2], w[4] - (w[0] + w[2]) / 2, w[1], w[3],
                                              w[5] - (w[1] + w[3]) / 2});
    metadata->from_sidecar = true;
    return true;
}

struct aux {
    struct tx_metadata *metadata;
    struct tx_image *image;
    struct tx_xml *items; /* of GDAL's metadata tag */
    bool added;
};

static bool is_named(const struct tx_xml *element, const char *name)
{
    return strcmp(element->name, name) == 0;
}

static void leave_unread(struct aux *aux, const struct tx_xml *element)
{
    tx_metadata_lose(aux->metadata, "the %.40s of its .aux.xml", element->name);
    aux->metadata->sidecar_unread = true;
}

/* The item goes last, where it overrides one of the file's own. `band` is -1 for the whole image.
 */
static void add_item(struct aux *aux, const char *name, int band, const char *role,
                     const char *domain, const char *value)
{
    struct tx_xml *item = tx_gdal_add_item(aux->items, name, value);
    if (!item)
        return;
    if (band >= 0)
        tx_xml_set_number(item, "sample", band);
    tx_xml_set(item, "role", role);
    tx_xml_set(item, "domain", domain);
    aux->added = aux->metadata->from_sidecar = true;
}

/* Viewers leave statistics behind, which they can work out again. */
static void take_items(struct aux *aux, const struct tx_xml *list, int band)
{
    const char *domain = tx_xml_get(list, "domain");
    if (domain && (strcmp(domain, "IMAGE_STRUCTURE") == 0 || strcasecmp(domain, "Esri") == 0))
        return;
    if (tx_xml_get(list, "format") || (domain && strcmp(domain, "RPC") == 0)) {
        leave_unread(aux, list);
        return;
    }
    for (struct tx_xml *item = tx_xml_child(list, "MDI"); item;
         item = tx_xml_sibling(item, "MDI")) {
        const char *key = tx_xml_get(item, "key");
        if (key && strncmp(key, "STATISTICS_", 11) != 0 && strcmp(key, "AREA_OR_POINT") != 0)
            add_item(aux, key, band, NULL, domain, tx_xml_text(item));
    }
}

static void take_nodata(struct aux *aux, const struct tx_xml *element, int band)
{
    struct tx_image *image = aux->image;
    char *end;
    double value = strtod(tx_xml_text(element), &end);
    const char *exact = tx_xml_get(element, "le_hex_equiv");
    if (exact && strlen(exact) == 2 * sizeof value)
        memcpy(&value, &(uint64_t){__builtin_bswap64(strtoull(exact, NULL, 16))}, sizeof value);
    bool agrees = band == 0 || (image->has_nodata && !islessgreater(value, image->nodata));
    if (end == tx_xml_text(element) || !agrees || tx_is_packed_grey(image)) {
        leave_unread(aux, element);
        return;
    }
    image->has_nodata = aux->metadata->from_sidecar = true;
    image->nodata = value;
}

static void take_band(struct aux *aux, const struct tx_xml *element)
{
    static const char *const roles[][3] = {{"Scale", "SCALE", "scale"},
                                           {"Offset", "OFFSET", "offset"},
                                           {"UnitType", "UNITTYPE", "unittype"},
                                           {"Description", "DESCRIPTION", "description"},
                                           {"ColorInterp", "COLORINTERP", "colorinterp"}};
    double number = tx_xml_get_number(element, "band", 0);
    if (!(number >= 1 && number <= tx_image_bands(aux->image)))
        return;
    int band = (int)number - 1;
    for (struct tx_xml *child = tx_xml_child(element, NULL); child;
         child = tx_xml_sibling(child, NULL)) {
        size_t i = 0;
        while (i < TX_COUNT(roles) && !is_named(child, roles[i][0]))
            i++;
        if (i < TX_COUNT(roles))
            add_item(aux, roles[i][1], band, roles[i][2], NULL, tx_xml_text(child));
        else if (is_named(child, "NoDataValue"))
            take_nodata(aux, child, band);
        else if (is_named(child, "Metadata"))
            take_items(aux, child, band);
        else if (!is_named(child, "Histograms"))
            leave_unread(aux, child);
    }
}

static void take_dataset(struct aux *aux, const struct tx_xml *dataset)
{
    double t[6];
    for (struct tx_xml *child = tx_xml_child(dataset, NULL); child;
         child = tx_xml_sibling(child, NULL)) {
        if (is_named(child, "PAMRasterBand")) {
            take_band(aux, child);
        } else if (is_named(child, "Metadata")) {
            take_items(aux, child, -1);
        } else if (is_named(child, "GeoTransform") && read_six(tx_xml_text(child), ", \t\r\n", t)) {
            tx_geo_set_transform(aux->metadata, (double[]){t[1], t[2], t[0], t[4], t[5], t[3]});
            aux->metadata->from_sidecar = true;
        } else if (is_named(child, "SRS") && tx_geo_set_system(aux->metadata, tx_xml_text(child))) {
            aux->metadata->from_sidecar = true;
        } else {
            leave_unread(aux, child);
        }
    }
}

static bool take_aux(const char *text, struct tx_metadata *metadata, struct tx_image *image,
                     struct tx_error *err)
{
    struct tx_xml *document = tx_xml_parse(text), *items = tx_gdal_open(metadata);
    struct tx_xml *dataset = tx_xml_child(document, "PAMDataset");
    struct aux aux = {metadata, image, tx_xml_child(items, NULL), false};
    bool ok = !aux.items ? tx_fail_memory(err)
                         : dataset || !*text || tx_fail(err, "it is not GDAL's XML");
    if (ok)
        take_dataset(&aux, dataset);
    ok = ok && (!aux.added || tx_xml_store(items, &metadata->tags[TX_TAGS_MAIN],
                                           TX_TAG_GDAL_METADATA, TIFF_ASCII, err));
    tx_xml_free(document);
    tx_xml_free(items);
    return ok;
}

bool tx_sidecars_read(const char *path, unsigned present, struct tx_metadata *metadata,
                      struct tx_image *image, struct tx_error *err)
{
    static const enum tx_sidecar kinds[] = {TX_SIDECAR_AUX, TX_SIDECAR_WORLD};
    for (size_t i = 0; i < TX_COUNT(kinds); i++) {
        char name[PATH_MAX], *text;
        bool world = kinds[i] == TX_SIDECAR_WORLD;
        if (!(present & 1U << kinds[i]) || (world && tx_metadata_is_georeferenced(metadata)) ||
            !tx_sidecar_find(path, kinds[i], name))
            continue;
        struct tx_error cause;
        bool ok =
            tx_read_text(name, TX_MAX_METADATA, &text, &cause) &&
            (world ? take_world(text, metadata, &cause) : take_aux(text, metadata, image, &cause));
        free(text);
        if (!ok)
            return tx_fail(err, "cannot read %s beside it: %s", tx_path_name(name), cause.cause);
    }
    return tx_metadata_check(metadata, err);
}
