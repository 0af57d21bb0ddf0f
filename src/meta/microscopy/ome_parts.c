#include "meta/microscopy/ome_parts.h"

#include <stdlib.h>

const char *const tx_ome_plane_names[TX_AXES] = {"TheC", "TheZ", "TheT"};

struct plane_part {
    struct tx_plane plane;
    const struct tx_xml *element;
};

struct image_part {
    const struct tx_xml *element;
    struct tx_xml *plane_list;
    struct plane_part *planes; /* sorted */
    size_t plane_count;
};

struct tx_ome_parts {
    struct tx_xml *frame; /* the document without its Images */
    int image_position;   /* how many nodes of its root came before them */
    struct tx_xml *image_list;
    int image_count;
    struct image_part images[];
};

int tx_ome_number(const struct tx_xml *element, const char *name, int otherwise)
{
    return (int)fmin(fmax(tx_xml_get_number(element, name, otherwise), 0), 1 << 30);
}

static int compare_planes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct tx_plane));
}

static bool take_planes(struct image_part *image, int series, struct tx_xml *pixels,
                        struct tx_error *err)
{
    tx_xml_free(tx_xml_take(pixels, "TiffData"));
    image->plane_list = tx_xml_take(pixels, "Plane");
    size_t count = 0;
    for (const struct tx_xml *plane = image->plane_list; plane; plane = tx_xml_sibling(plane, NULL))
        count++;
    if (!(image->planes = calloc(count + 1, sizeof *image->planes)))
        return tx_fail_memory(err);
    for (const struct tx_xml *plane = image->plane_list; plane;
         plane = tx_xml_sibling(plane, NULL)) {
        struct plane_part *part = &image->planes[image->plane_count++];
        *part = (struct plane_part){{.series = series}, plane};
        for (int axis = 0; axis < TX_AXES; axis++)
            part->plane.at[axis] = tx_ome_number(plane, tx_ome_plane_names[axis], 0);
    }
    qsort(image->planes, count, sizeof *image->planes, compare_planes);
    return true;
}

bool tx_ome_take_apart(struct tx_xml *document, int count, struct tx_ome_parts **result,
                       struct tx_error *err)
{
    struct tx_ome_parts *parts = *result = calloc(1, sizeof *parts + count * sizeof *parts->images);
    if (!parts) {
        tx_xml_free(document);
        return tx_fail_memory(err);
    }
    parts->frame = document;
    struct tx_xml *root = tx_xml_child(document, "OME"), *first = tx_xml_child(root, "Image");
    for (const struct tx_xml *node = root->first; node != first; node = node->next)
        parts->image_position++;
    parts->image_list = tx_xml_take(root, "Image");
    for (struct tx_xml *image = first; image; image = tx_xml_sibling(image, NULL)) {
        int series = parts->image_count++;
        parts->images[series].element = image;
        if (!take_planes(&parts->images[series], series, tx_xml_child(image, "Pixels"), err))
            return false;
    }
    return true;
}

void tx_ome_parts_free(struct tx_ome_parts *parts)
{
    if (!parts)
        return;
    for (int i = 0; i < parts->image_count; i++) {
        tx_xml_free(parts->images[i].plane_list);
        free(parts->images[i].planes);
    }
    tx_xml_free(parts->image_list);
    tx_xml_free(parts->frame);
    free(parts);
}

/* The schema has Planes last in Pixels. */
static void add_planes(const struct image_part *image, int series,
                       const struct tx_selection *selection, struct tx_xml *pixels)
{
    const struct tx_box *box = &selection->boxes[series];
    for (int page = box->first_page, found = 0; found < box->count; page++) {
        struct tx_plane plane = selection->planes[page];
        if (plane.series != series)
            continue;
        found++;
        for (int axis = 0; axis < TX_AXES; axis++)
            plane.at[axis] += box->start[axis];
        const struct plane_part *part =
            bsearch(&plane, image->planes, image->plane_count, sizeof *part, compare_planes);
        if (part)
            tx_xml_copy(part->element, pixels, pixels->last);
    }
}

struct tx_xml *tx_ome_assemble(const struct tx_ome_parts *parts,
                               const struct tx_selection *selection)
{
    struct tx_xml *document = tx_xml_copy(parts->frame, NULL, NULL);
    struct tx_xml *root = tx_xml_child(document, "OME"), *previous = NULL;
    for (int i = 0; root && !document->incomplete && i < parts->image_position; i++)
        previous = previous ? previous->next : root->first;
    for (int series = 0; root && series < parts->image_count; series++) {
        if (!selection->boxes[series].count)
            continue;
        previous = tx_xml_copy(parts->images[series].element, root, previous);
        struct tx_xml *pixels = tx_xml_child(previous, "Pixels");
        if (pixels)
            add_planes(&parts->images[series], series, selection, pixels);
    }
    if (root && !document->incomplete)
        return document;
    tx_xml_free(document);
    return NULL;
}
