/* Files beside an image that describe it, under the names by which GDAL finds them. */
#pragma once

#include "base/image.h"

enum tx_sidecar {
    TX_SIDECAR_WORLD,     /* a.tfw, a.tifw or a.wld; the last would serve an a.png too */
    TX_SIDECAR_AUX,       /* a.tif.aux.xml */
    TX_SIDECAR_MASK,      /* a.tif.msk */
    TX_SIDECAR_OVERVIEWS, /* a.tif.ovr, and the mask's a.tif.msk.ovr */
    TX_SIDECAR_KINDS,
};

/* Name number `index` that a sidecar of this kind may have, best first. False past the last. */
bool tx_sidecar_name(const char *image, enum tx_sidecar kind, int index, char name[PATH_MAX]);

/* The first of those names that is a file. False if none is, or if `image` is NULL. */
bool tx_sidecar_find(const char *image, enum tx_sidecar kind, char name[PATH_MAX]);

/* Changes with the sidecars that texel reads. 0 if there are none. */
uint64_t tx_sidecars_stamp(const char *image);

/* Removes those of an image that has been replaced, but for a world file that another image uses.
 */
void tx_sidecars_remove(const char *image);

/* A bit for each kind that lies beside the image. */
unsigned tx_sidecars_present(const char *image);

/* Adds what the world file and .aux.xml among `present` say to a page, in GDAL's order: the
 * .aux.xml comes before the file's own tags, and the world file after them. */
bool tx_sidecars_read(const char *path, unsigned present, struct tx_metadata *metadata,
                      struct tx_image *image, struct tx_error *err);

/* True if a listing of at most `limit` names shows that no image in this one's folder has a
 * sidecar. */
bool tx_folder_lacks_sidecars(const char *image, size_t limit);
