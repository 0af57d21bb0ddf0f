#include "format/picture.h"

#include "meta/core/content.h"
#include "meta/geo/sidecars.h"

struct tx_reader tx_picture_reader(const struct tx_format *format, const struct tx_input *input)
{
    return (struct tx_reader){
        .format = format,
        .shape = {.page_count = 1, .has_levels = input->sidecars & 1U << TX_SIDECAR_OVERVIEWS},
    };
}

bool tx_picture_finish_metadata(const struct tx_input *input, struct tx_metadata *metadata,
                                struct tx_image *image, struct tx_error *err)
{
    image->metadata = metadata;
    if (!tx_metadata_check(metadata, err) ||
        !tx_sidecars_read(input->path, input->sidecars, metadata, image, err))
        return false;
    image->orientation = tx_metadata_orientation(metadata);
    return !(input->sidecars & 1U << TX_SIDECAR_MASK) ||
           tx_fail(err,
                   "it has a .msk, which texel reads only beside a TIFF; gdal_translate makes one");
}

static void close_nothing(struct tx_encoder *)
{
}

struct tx_row_encoder tx_row_encoder(const struct tx_image *image,
                                     typeof((struct tx_encoder){}.encode) encode)
{
    enum { CHUNK_SIZE = 512 << 10 };
    int rows = (int)TX_CLAMP(CHUNK_SIZE / tx_image_row_size(image), 1, (size_t)image->height);
    return (struct tx_row_encoder){{.chunk_width = image->width,
                                    .chunk_height = rows,
                                    .encode = encode,
                                    .close = close_nothing},
                                   image};
}
