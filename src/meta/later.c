#include "format/adapt.h"
#include "meta/metadata.h"

bool tx_page_expand(struct tx_page **page, struct tx_error *err)
{
    (void)page;
    return tx_fail(err, "expanding palettes is not built yet");
}
bool tx_page_to_srgb(struct tx_page **page, const char *path, struct tx_error *err)
{
    (void)page, (void)path;
    return tx_fail(err, "converting to sRGB is not built yet");
}
bool tx_page_flip_lab(struct tx_page **page, struct tx_error *err)
{
    (void)page;
    return tx_fail(err, "filtering Lab is not built yet");
}
bool tx_page_project(struct tx_reader *reader, int first, int count, int stride,
                     enum tx_projection projection, size_t memory, struct tx_page **page,
                     struct tx_error *err)
{
    (void)reader, (void)first, (void)count, (void)stride, (void)projection, (void)memory,
        (void)page;
    return tx_fail(err, "projecting is not built yet");
}
bool tx_metadata_ground_metres(const struct tx_metadata *metadata, double x, double y, double dx,
                               double dy, double *metres, struct tx_error *err)
{
    (void)metadata, (void)x, (void)y, (void)dx, (void)dy, (void)metres;
    return tx_fail(err, "ground spacing is not built yet; use --spacing");
}
double tx_metadata_height_unit(const struct tx_metadata *metadata)
{
    (void)metadata;
    return 1;
}
void tx_metadata_describe(const struct tx_metadata *metadata, json_t *object)
{
    (void)metadata, (void)object;
}
