/* Metadata to and from directories. */
#include "meta/core/content.h"

/* Where each group's offset is kept. */
static const struct {
    enum tx_tag_group parent;
    int id;
    const char *name;
} pointers[TX_TAG_GROUPS] = {
    [TX_TAGS_EXIF] = {TX_TAGS_MAIN, TIFFTAG_EXIFIFD, "the damaged EXIF directory"},
    [TX_TAGS_GPS] = {TX_TAGS_MAIN, TIFFTAG_GPSIFD, "the damaged GPS directory"},
    [TX_TAGS_INTEROP] = {TX_TAGS_EXIF, TIFFTAG_INTEROPERABILITYIFD, "a damaged EXIF directory"},
};

/* The first row that holds a tag decides. */
static const struct {
    uint16_t first, last;
    enum tx_tag_kind kind;
} kinds[] = {
    {TIFFTAG_DOCUMENTNAME, TIFFTAG_MODEL, TX_TAG_DESCRIPTIVE},
    {TIFFTAG_PAGENAME, TIFFTAG_YPOSITION, TX_TAG_DESCRIPTIVE},
    {TIFFTAG_PAGENUMBER, TIFFTAG_PAGENUMBER, TX_TAG_DESCRIPTIVE},
    {TIFFTAG_TRANSFERFUNCTION, TIFFTAG_TRANSFERFUNCTION, TX_TAG_COLOUR},
    {TIFFTAG_SOFTWARE, TIFFTAG_HOSTCOMPUTER, TX_TAG_DESCRIPTIVE},
    {TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES, TX_TAG_COLOUR},
    {TIFFTAG_TARGETPRINTER, TIFFTAG_TARGETPRINTER, TX_TAG_DESCRIPTIVE},
    {TIFFTAG_XMLPACKET, TIFFTAG_XMLPACKET, TX_TAG_DESCRIPTIVE},
    {0, 999, TX_TAG_STRUCTURE},
    {18246, 18249, TX_TAG_DESCRIPTIVE}, /* Windows' ratings */
    {TIFFTAG_MATTEING, TIFFTAG_TILEDEPTH, TX_TAG_STRUCTURE},
    {TIFFTAG_COPYRIGHT, EXIFTAG_FNUMBER, TX_TAG_DESCRIPTIVE},
    {TX_TAG_GEO_SCALE, TX_TAG_GEO_SCALE, TX_TAG_GEO},
    {TIFFTAG_RICHTIFFIPTC, TIFFTAG_RICHTIFFIPTC, TX_TAG_DESCRIPTIVE},
    {TX_TAG_GEO_TIE_POINTS, TX_TAG_GEO_TIE_POINTS, TX_TAG_GEO},
    {TX_TAG_GEO_MATRIX, TX_TAG_GEO_MATRIX, TX_TAG_GEO},
    {TIFFTAG_PHOTOSHOP, TIFFTAG_PHOTOSHOP, TX_TAG_DESCRIPTIVE},
    {TIFFTAG_EXIFIFD, TIFFTAG_EXIFIFD, TX_TAG_STRUCTURE},
    {TIFFTAG_ICCPROFILE, TIFFTAG_ICCPROFILE, TX_TAG_COLOUR},
    {TX_TAG_GEO_KEYS, TX_TAG_GEO_TEXT, TX_TAG_GEO},
    {TIFFTAG_GPSIFD, TIFFTAG_GPSIFD, TX_TAG_STRUCTURE},
    {EXIFTAG_EXPOSUREPROGRAM, EXIFTAG_ISOSPEEDLATITUDEZZZ, TX_TAG_DESCRIPTIVE}, /* TIFF/EP */
    {EXIFTAG_EXIFVERSION, EXIFTAG_FOCALLENGTH, TX_TAG_DESCRIPTIVE},
    {40091, 40095, TX_TAG_DESCRIPTIVE}, /* Windows' title, comment, author, keywords, subject */
    {TIFFTAG_INTEROPERABILITYIFD, TIFFTAG_INTEROPERABILITYIFD, TX_TAG_STRUCTURE},
    {TX_TAG_GDAL_METADATA, TX_TAG_GDAL_METADATA, TX_TAG_DESCRIPTIVE},
    {TX_TAG_GDAL_NODATA, TX_TAG_GDAL_NODATA, TX_TAG_STRUCTURE},
    {TIFFTAG_LERC_PARAMETERS, TIFFTAG_LERC_PARAMETERS, TX_TAG_STRUCTURE},
    {TX_TAG_IMAGEJ_SIZES, TX_TAG_IMAGEJ_BLOCKS, TX_TAG_STRUCTURE},
    {TX_TAG_GEO_RPC, TX_TAG_GEO_RPC, TX_TAG_GEO},
    {59932, 59933, TX_TAG_STRUCTURE}, /* Windows' padding */
};

static enum tx_tag_kind kind_of(int id)
{
    for (size_t i = 0; i < TX_COUNT(kinds); i++)
        if (id >= kinds[i].first && id <= kinds[i].last)
            return kinds[i].kind;
    return TX_TAG_PRIVATE;
}

bool tx_tags_remove_kind(struct tx_tags *tags, enum tx_tag_kind kind)
{
    int before = tags->count;
    for (int i = before - 1; i >= 0; i--)
        if (kind_of(tags->items[i].id) == kind)
            tx_tags_remove(tags, tags->items[i].id);
    return tags->count < before;
}

/* Whether a private tag means the same in another file: not if it may hold offsets, nor if its
 * bytes may be in an order that the new file lacks. */
static bool can_move(const struct tx_container *container, const struct tx_entry *entry)
{
    enum { METAMORPH_FIRST = 33628, METAMORPH_LAST = 33631, ZEISS_LSM = 34412 };
    if (entry->type == TIFF_LONG || entry->type >= TIFF_IFD || entry->id == ZEISS_LSM ||
        entry->id == TIFFTAG_DNGPRIVATEDATA || tx_entry_size(entry) > TX_MAX_METADATA ||
        (entry->id >= METAMORPH_FIRST && entry->id <= METAMORPH_LAST))
        return false;
    return !container->big_endian || (entry->type != TIFF_BYTE && entry->type != TIFF_UNDEFINED);
}

/* Most makers' notes count offsets from the file's header. These count from their own start. */
static bool is_self_contained(const struct tx_tag *note)
{
    static const char *const makers[] = {"Nikon", "OLYMPUS", "OM SYSTEM", "FUJIFILM", "Apple iOS"};
    for (size_t i = 0; i < TX_COUNT(makers); i++)
        if (strncmp(note->data, makers[i], strlen(makers[i])) == 0)
            return true;
    return false;
}

static bool is_wanted(enum tx_tag_group group, int id)
{
    if (group == TX_TAGS_MAIN && (id == TIFFTAG_XRESOLUTION || id == TIFFTAG_YRESOLUTION))
        return true;
    return group == TX_TAGS_GPS || group == TX_TAGS_INTEROP || kind_of(id) != TX_TAG_STRUCTURE;
}

bool tx_tag_is_read(int id)
{
    return is_wanted(TX_TAGS_MAIN, id) && kind_of(id) != TX_TAG_PRIVATE;
}

/* Editors store IPTC's bytes as LONGs, without regard to byte order. */
static struct tx_entry as_meant(const struct tx_entry *stored, enum tx_tag_group group)
{
    struct tx_entry entry = *stored;
    if (group == TX_TAGS_MAIN && entry.id == TIFFTAG_RICHTIFFIPTC && entry.type == TIFF_LONG) {
        entry.count = tx_entry_size(stored);
        entry.type = TIFF_UNDEFINED;
    }
    return entry;
}

static bool read_group(struct tx_metadata *metadata, enum tx_tag_group group,
                       const struct tx_directory *directory, struct tx_error *err)
{
    const struct tx_container *container = directory->container;
    struct tx_tags *tags = &metadata->tags[group];
    uint64_t total = 0;
    for (int i = 0; i < directory->count; i++) {
        struct tx_entry entry = as_meant(&directory->entries[i], group);
        if (!is_wanted(group, entry.id) || tx_tags_find(tags, entry.id))
            continue;
        enum tx_tag_kind kind = kind_of(entry.id);
        bool stays = group == TX_TAGS_MAIN && kind == TX_TAG_PRIVATE ? can_move(container, &entry)
                                                                     : entry.type < TIFF_IFD;
        /* A tag that points far outside is a writer's slip; one cut by the end is truncation. */
        if (!stays || tx_entry_offset(container, &entry) > container->size + 1) {
            tx_metadata_lose(metadata, "tag %d", entry.id);
            continue;
        }
        if (!tx_entry_load(container, &entry, tags, err))
            return false;
        if ((total += tx_entry_size(&entry)) > 2 * container->size)
            return tx_fail(err, "damaged: its tags overlap");
    }
    return true;
}

/* Damage here costs the group, not the image. */
static void read_children(struct tx_metadata *metadata, enum tx_tag_group parent,
                          const struct tx_directory *directory)
{
    for (enum tx_tag_group group = parent + 1; group < TX_TAG_GROUPS; group++) {
        uint64_t offset = tx_directory_number(directory, pointers[group].id);
        if (pointers[group].parent != parent || !offset)
            continue;
        struct tx_directory child = {0};
        struct tx_error ignored;
        if (tx_directory_read(directory->container, offset, &child, &ignored) &&
            read_group(metadata, group, &child, &ignored)) {
            read_children(metadata, group, &child);
        } else {
            tx_tags_free(&metadata->tags[group]);
            tx_metadata_lose(metadata, "%s", pointers[group].name);
        }
        tx_directory_free(&child);
    }
}

static void take_resolution(struct tx_metadata *metadata, const struct tx_directory *directory)
{
    struct tx_tags *tags = &metadata->tags[TX_TAGS_MAIN];
    double x = tx_tag_number(tx_tags_find(tags, TIFFTAG_XRESOLUTION), 0);
    double y = tx_tag_number(tx_tags_find(tags, TIFFTAG_YRESOLUTION), 0);
    uint64_t unit = tx_directory_number(directory, TIFFTAG_RESOLUTIONUNIT);
    if (isnan(y))
        y = x;
    if (x > 0 && y > 0 && isfinite(x + y) && unit <= RESUNIT_CENTIMETER)
        metadata->resolution = (struct tx_resolution){x, y, unit ? (int)unit : RESUNIT_INCH};
    tx_tags_remove(tags, TIFFTAG_XRESOLUTION);
    tx_tags_remove(tags, TIFFTAG_YRESOLUTION);
}

bool tx_metadata_read_directory(struct tx_metadata *metadata, const struct tx_directory *directory,
                                struct tx_error *err)
{
    if (!read_group(metadata, TX_TAGS_MAIN, directory, err))
        return false;
    read_children(metadata, TX_TAGS_MAIN, directory);
    take_resolution(metadata, directory);

    uint64_t orientation = tx_directory_number(directory, TIFFTAG_ORIENTATION);
    if (orientation <= ORIENTATION_LEFTBOT)
        metadata->orientation = (int)orientation;

    const struct tx_tag *note = tx_tags_find(&metadata->tags[TX_TAGS_EXIF], EXIFTAG_MAKERNOTE);
    if (note && !is_self_contained(note)) {
        tx_tags_remove(&metadata->tags[TX_TAGS_EXIF], EXIFTAG_MAKERNOTE);
        tx_metadata_lose(metadata, "the camera maker's note");
    }
    return true;
}

/* Adds a group's tags to `tags`, with the offsets of the groups that hang from it. */
static void put_group(const struct tx_metadata *metadata, enum tx_tag_group parent,
                      const struct tx_directory_sink *sink, struct tx_tags *tags)
{
    tx_tags_add_all(tags, &metadata->tags[parent]);
    for (enum tx_tag_group group = parent + 1; group < TX_TAG_GROUPS; group++) {
        if (pointers[group].parent != parent || !metadata->tags[group].count)
            continue;
        struct tx_tags child = {0};
        put_group(metadata, group, sink, &child);
        uint64_t offset = tx_directory_put(sink, &child, 0);
        tx_tags_set_offsets(tags, pointers[group].id, 1, &offset, sink->big_tiff);
        tags->incomplete |= child.incomplete;
        tx_tags_free(&child);
    }
}

bool tx_metadata_put(const struct tx_metadata *metadata, const struct tx_directory_sink *sink,
                     struct tx_tags *tags, struct tx_error *err)
{
    if (!metadata)
        return true;
    put_group(metadata, TX_TAGS_MAIN, sink, tags);
    if (metadata->resolution.x > 0) {
        tx_tags_set_rationals(tags, TIFFTAG_XRESOLUTION, 1, &metadata->resolution.x);
        tx_tags_set_rationals(tags, TIFFTAG_YRESOLUTION, 1, &metadata->resolution.y);
        tx_tags_set_short(tags, TIFFTAG_RESOLUTIONUNIT, metadata->resolution.unit);
    }
    return tx_tags_check(tags, err);
}

size_t tx_metadata_size(const struct tx_metadata *metadata)
{
    size_t size = 128;
    for (int group = 0; metadata && group < TX_TAG_GROUPS; group++)
        size += tx_tags_size(&metadata->tags[group]);
    return size;
}
