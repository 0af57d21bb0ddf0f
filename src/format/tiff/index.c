#include "format/tiff/index.h"

#include "base/grow.h"
#include "base/io.h"
#include "format/damage.h"
#include "meta/microscopy/aperio.h"

#include <search.h>
#include <stdlib.h>

enum { MAX_DEPTH = 4 }; /* of SubIFDs within SubIFDs */

struct summary {
    uint64_t width, height, bits, samples, photometric;
    bool reduced, tiled, mask, has_exif;
};

struct walk {
    const struct tx_input *input;
    const struct tx_container *container;
    struct tx_tiff_index *index;
    void *seen;     /* a search tree of offsets */
    uint64_t bytes; /* taken by the directories so far */
    struct summary last_page;
    uint64_t first_image; /* the page of a file that holds only reduced images */
    bool is_slide;        /* Aperio marks neither its smaller levels nor its label */
};

static bool walk_chain(struct walk *walk, uint64_t offset, const struct summary *parent, int depth,
                       struct tx_error *err);

static int compare_offsets(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool mark_seen(struct walk *walk, uint64_t offset, bool *before, struct tx_error *err)
{
    *before = tfind(&offset, &walk->seen, compare_offsets);
    if (*before)
        return true;
    uint64_t *key = malloc(sizeof *key);
    if (key) {
        *key = offset;
        if (tsearch(key, &walk->seen, compare_offsets))
            return true;
    }
    free(key);
    return tx_fail_memory(err);
}

/* Directories that overlap would let a small file take any time. */
static bool count_bytes(struct walk *walk, uint64_t bytes, struct tx_error *err)
{
    walk->bytes += bytes;
    return walk->bytes <= 2 * walk->container->size ||
           tx_fail(err, "damaged: its directories overlap");
}

/* Cameras do not mark the thumbnail that EXIF puts in the second directory. */
static bool is_exif_thumbnail(const struct walk *walk, const struct tx_directory *directory,
                              const struct summary *image)
{
    if (walk->index->count != 1 || directory->next || image->has_exif)
        return false;
    if (!image->width)
        return tx_directory_find(directory, TIFFTAG_JPEGIFOFFSET);
    return walk->last_page.has_exif && image->width <= 160 && image->height <= 160 &&
           walk->last_page.width >= 2 * image->width && walk->last_page.height >= 2 * image->height;
}

static bool is_aperio(const struct tx_directory *directory)
{
    const struct tx_entry *entry = tx_directory_find(directory, TIFFTAG_IMAGEDESCRIPTION);
    char start[sizeof TX_APERIO_MARK] = "";
    struct tx_error ignored;
    return entry && entry->count > sizeof start &&
           tx_read_at(directory->container->fd, start, sizeof start - 1,
                      tx_entry_offset(directory->container, entry), &ignored) &&
           strcmp(start, TX_APERIO_MARK) == 0;
}

static struct summary summarise(const struct walk *walk, const struct tx_directory *directory,
                                const struct summary *parent)
{
    uint64_t kind = tx_directory_number(directory, TIFFTAG_SUBFILETYPE);
    struct summary image = {
        .width = tx_directory_number(directory, TIFFTAG_IMAGEWIDTH),
        .height = tx_directory_number(directory, TIFFTAG_IMAGELENGTH),
        .bits = tx_directory_number(directory, TIFFTAG_BITSPERSAMPLE),
        .samples = tx_directory_number(directory, TIFFTAG_SAMPLESPERPIXEL),
        .photometric = tx_directory_number(directory, TIFFTAG_PHOTOMETRIC),
        .tiled = tx_directory_find(directory, TIFFTAG_TILEWIDTH),
        .mask = kind & FILETYPE_MASK,
        .has_exif = tx_directory_find(directory, TIFFTAG_EXIFIFD),
    };
    image.reduced =
        kind & FILETYPE_REDUCEDIMAGE ||
        tx_directory_number(directory, TIFFTAG_OSUBFILETYPE) == OFILETYPE_REDUCEDIMAGE ||
        (parent && (image.width < parent->width || image.height < parent->height)) ||
        (walk->is_slide &&
         (image.width != walk->last_page.width || image.height != walk->last_page.height)) ||
        is_exif_thumbnail(walk, directory, &image);
    return image;
}

static bool add_page(struct tx_tiff_index *index, uint64_t offset, struct tx_error *err)
{
    if (index->count == TX_MAX_PAGES)
        return tx_fail(err, "it is past the limit of 1,000,000 pages");
    void *pages = tx_grow(index->pages, index->count, sizeof *index->pages);
    if (!pages)
        return tx_fail_memory(err);
    index->pages = pages;
    index->pages[index->count++] = (struct tx_tiff_page_place){offset, 0};
    return true;
}

static bool are_alike(const struct summary *a, const struct summary *b)
{
    return a->width == b->width && a->height == b->height && a->bits == b->bits &&
           a->samples == b->samples && a->photometric == b->photometric;
}

static bool file_away(struct walk *walk, const struct summary *image, uint64_t offset,
                      struct tx_error *err)
{
    struct tx_tiff_index *index = walk->index;
    if (!walk->first_image)
        walk->first_image = offset;
    index->has_overviews |= image->reduced && image->tiled && index->count;
    index->has_pictures |= image->reduced && !image->tiled && walk->is_slide;
    if (image->reduced)
        return true;
    if (!image->mask) {
        index->pages_differ |= index->count && !are_alike(image, &walk->last_page);
        walk->last_page = *image;
        return add_page(index, offset, err);
    }
    if (index->count && !index->pages[index->count - 1].mask &&
        image->width == walk->last_page.width && image->height == walk->last_page.height) {
        index->pages[index->count - 1].mask = offset;
        index->pages_differ = true;
    }
    return true;
}

static bool walk_children(struct walk *walk, const struct tx_directory *directory,
                          const struct summary *image, int depth, struct tx_error *err)
{
    const struct tx_entry *entry = tx_directory_find(directory, TIFFTAG_SUBIFD);
    if (!entry || depth == MAX_DEPTH)
        return true;
    struct tx_tags list = {0};
    bool ok = tx_entry_load(walk->container, entry, &list, err) &&
              count_bytes(walk, tx_entry_size(entry), err);
    for (size_t i = 0; ok && list.count && i < entry->count; i++) {
        double offset = fmin(fmax(tx_tag_number(list.items, i), 0), (double)walk->container->size);
        ok = walk_chain(walk, (uint64_t)offset, image, depth + 1, err);
    }
    tx_tags_free(&list);
    return ok;
}

static bool end_early(const struct walk *walk, struct tx_error *err)
{
    char lost[64];
    snprintf(lost, sizeof lost, "whatever followed page %d", walk->index->count - 1);
    return walk->index->count && tx_salvages_without(walk->input, lost, err);
}

/* A chain that leads back to a known directory has shown all that it holds. */
static bool walk_chain(struct walk *walk, uint64_t offset, const struct summary *parent, int depth,
                       struct tx_error *err)
{
    while (offset) {
        bool seen;
        struct tx_directory directory;
        if (!mark_seen(walk, offset, &seen, err))
            return false;
        if (seen)
            return true;
        if (!tx_directory_read(walk->container, offset, &directory, err))
            return end_early(walk, err);
        struct summary image = summarise(walk, &directory, parent);
        if (directory.count && walk->index->count && !image.reduced &&
            !tx_directory_find(&directory, TIFFTAG_IMAGEWIDTH)) {
            tx_directory_free(&directory);
            return tx_fail(err, "damaged: a directory pointer leads to no image") ||
                   end_early(walk, err);
        }
        walk->is_slide |= !walk->first_image && directory.next && is_aperio(&directory);
        uint64_t size = tx_directory_link_position(directory.count, walk->container->big_tiff);
        bool ok = directory.count == 0 ||
                  (count_bytes(walk, size, err) && file_away(walk, &image, offset, err) &&
                   walk_children(walk, &directory, &image, depth, err));
        offset = directory.next;
        tx_directory_free(&directory);
        if (!ok)
            return false;
    }
    return true;
}

bool tx_tiff_index_read(const struct tx_input *input, const struct tx_container *container,
                        struct tx_tiff_index *index, struct tx_error *err)
{
    struct walk walk = {.input = input, .container = container, .index = index};
    bool ok = walk_chain(&walk, container->first_directory, NULL, 0, err);
    tdestroy(walk.seen, free);
    if (!ok || index->count)
        return ok;
    return walk.first_image ? add_page(index, walk.first_image, err)
                            : tx_fail(err, "truncated or empty: the TIFF holds no image");
}
