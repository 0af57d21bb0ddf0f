/* The input as a world file, and as an .aux.xml. */
#include "meta/geo/sidecars.h"
#include "follow_all.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char image_path[64], path[PATH_MAX];
    snprintf(image_path, sizeof image_path, "fuzz-%d.tif", (int)getpid());
    enum tx_sidecar kind = size && data[0] == '<' ? TX_SIDECAR_AUX : TX_SIDECAR_WORLD;
    tx_sidecar_name(image_path, kind, 0, path);
    FILE *file = fopen(path, "we");
    if (!file)
        abort();
    fwrite(data, 1, size, file);
    fclose(file);

    struct tx_error err;
    struct tx_metadata *metadata;
    struct tx_image image = tx_image_plain(9, 7, 3, TX_U16);
    if (tx_metadata_create(&metadata, &err) &&
        tx_sidecars_read(image_path, 1U << kind, metadata, &image, &err)) {
        image.metadata = metadata;
        follow_all(&image, 0, 1);
    }
    tx_metadata_free(metadata);
    return unlink(path);
}
