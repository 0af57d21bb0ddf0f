/* Each page's chunks, and its mask's and overviews', are followed by their directories. */
#include "base/io.h"
#include "format/tiff/encoder.h"
#include "format/tiff/tiff.h"
#include "meta/core/content.h"

#include <stdlib.h>

enum {
    HEADER_SIZE = 16, /* room for either kind, which is chosen late */
    MAX_LEVELS = 32,
};

/* A directory that waits for the last of its page's overviews. */
struct pending {
    struct tx_tags tags;
    uint64_t *offsets, *sizes;
    size_t count;
};

struct tiff_writer {
    struct tx_writer writer;
    struct tx_output_file file;
    struct tx_write_options options;
    struct tx_tiff_predictors predictors; /* the first page decides for all */
    bool planned;

    uint64_t end;  /* of what has been written or set aside */
    uint64_t link; /* where the next page's offset goes; 0 before the first */
    bool big_tiff;

    /* ImageJ reads an uncompressed stack as frames back to back, so room for all is set aside. */
    uint64_t next_frame, frames_end;

    struct pending directories[2 * MAX_LEVELS];
    int directory_count;
    struct tx_metadata *metadata; /* of the pending page */
    struct pending *samples, *mask;
};

/* ImageJ shows noise for the float predictor, and 1.53 for the other under Deflate. GIS programs
 * read both. */
static struct tx_tiff_predictors choose_predictors(const struct tx_metadata *metadata,
                                                   const struct tx_write_options *options)
{
    if (metadata && metadata->stack_kind == TX_STACK_IMAGEJ)
        return (struct tx_tiff_predictors){0};
    return (struct tx_tiff_predictors){
        .integers = !options->stays_plain || tx_metadata_is_georeferenced(metadata),
        .floats = options->input_predicted || tx_metadata_is_georeferenced(metadata),
    };
}

static bool plan_page(struct tx_writer *base, const struct tx_image *image, int level,
                      struct tx_encoder **encoder, struct tx_error *err)
{
    struct tiff_writer *writer = (struct tiff_writer *)base;
    if (!writer->planned)
        writer->predictors = choose_predictors(image->metadata, &writer->options);
    writer->planned = true;
    return tx_tiff_encoder_open(image, level, &writer->options, writer->predictors, encoder, err);
}

static void discard_pending(struct tiff_writer *writer)
{
    while (writer->directory_count) {
        struct pending *directory = &writer->directories[--writer->directory_count];
        tx_tags_free(&directory->tags);
        free(directory->offsets);
        free(directory->sizes);
        *directory = (struct pending){0};
    }
    tx_metadata_free(writer->metadata);
    writer->metadata = NULL;
}

/* Decided after the first page: by its size if it is the only one, else by the worst case. */
static bool needs_big_tiff(const struct tiff_writer *writer)
{
    double directories = (double)tx_metadata_size(writer->metadata);
    for (int i = 0; i < writer->directory_count; i++) {
        const struct pending *directory = &writer->directories[i];
        directories +=
            8.0 * (double)directory->count + (double)tx_tags_size(&directory->tags) + 256;
    }
    double pages = writer->file.page_count, data = (double)writer->end;
    if (pages > 1) {
        /* The first page's size shows the padding of tiles; a stack's description comes once. */
        double growth = writer->options.compression == TX_COMPRESS_LZW ? 1.5 : 1.02;
        double per_page = data - (double)(writer->frames_end - writer->next_frame);
        data = fmax((double)writer->file.sample_size * growth, per_page * pages);
        directories += (pages - 1) * fmin(directories, 1 << 20);
    }
    return data + directories >= UINT32_MAX;
}

static void place_chunks(struct pending *directory, bool tiled, bool big_tiff)
{
    tx_tags_set_offsets(&directory->tags, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS,
                        directory->count, directory->offsets, big_tiff);
    tx_tags_set_offsets(&directory->tags, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS,
                        directory->count, directory->sizes, big_tiff);
}

/* A lone image chains its mask and overviews after it, as GDAL does. In a stack other programs
 * would take those for pages, so there they are SubIFDs, as in OME-TIFF. */
static bool put_directories(struct tiff_writer *writer, const struct tx_directory_sink *sink,
                            uint64_t *page_offset, struct tx_error *err)
{
    bool chained = writer->file.page_count == 1 &&
                   (!writer->metadata || writer->metadata->stack_kind == TX_STACK_NONE);
    uint64_t offsets[2 * MAX_LEVELS + 1] = {0};
    int count = writer->directory_count;
    for (int i = count - 1; i >= 0; i--) {
        struct pending *directory = &writer->directories[i];
        struct tx_tags *tags = &directory->tags;
        place_chunks(directory, writer->options.tile_width > 0, sink->big_tiff);
        if (i == 0 && !chained && count > 1)
            tx_tags_set_offsets(tags, TIFFTAG_SUBIFD, count - 1, offsets + 1, sink->big_tiff);
        if (i == 0 && !tx_metadata_put(writer->metadata, sink, tags, err))
            return false;
        if (!tx_tags_check(tags, err))
            return false;
        offsets[i] = tx_directory_put(sink, tags, chained ? offsets[i + 1] : 0);
    }
    *page_offset = offsets[0];
    return true;
}

static bool write_header(struct tiff_writer *writer, struct tx_error *err)
{
    static const char classic[] = "II*\0", big[] = "II+\0\10\0\0\0";
    writer->big_tiff = needs_big_tiff(writer);
    writer->link = writer->big_tiff ? sizeof big - 1 : sizeof classic - 1;
    return tx_write_at(writer->file.fd, writer->big_tiff ? big : classic, writer->link, 0, err);
}

static bool write_pending(struct tiff_writer *writer, struct tx_error *err)
{
    if (!writer->directory_count)
        return true;
    if (!writer->link && !write_header(writer, err))
        return false;

    char *bytes = NULL;
    size_t size = 0;
    uint64_t page = 0;
    struct tx_directory_sink sink = {open_memstream(&bytes, &size), writer->end + writer->end % 2,
                                     writer->big_tiff};
    if (!sink.stream)
        return tx_fail_memory(err);
    bool ok = put_directories(writer, &sink, &page, err);
    ok = tx_close_memory_stream(sink.stream, err) && ok;
    writer->end = sink.base + size;
    if (ok && !writer->big_tiff && writer->end > UINT32_MAX)
        ok = tx_fail(err,
                     "its later pages outgrew the 4 GiB of a classic TIFF; write fewer at once");
    ok = ok && tx_write_at(writer->file.fd, bytes, size, sink.base, err) &&
         tx_write_at(writer->file.fd, &page, writer->big_tiff ? 8 : 4, writer->link, err);
    free(bytes);
    writer->link =
        page + tx_directory_link_position(writer->directories[0].tags.count, writer->big_tiff);
    discard_pending(writer);
    return ok;
}

static bool add_pending(struct tiff_writer *writer, const struct tx_tiff_encoder *encoder,
                        struct pending **result, struct tx_error *err)
{
    if (writer->directory_count == TX_COUNT(writer->directories))
        return tx_fail(err, "too many overviews");
    size_t count = tx_divide_up(encoder->image->width, encoder->encoder.chunk_width) *
                   tx_divide_up(encoder->image->height, encoder->encoder.chunk_height);
    struct pending *directory = &writer->directories[writer->directory_count++];
    directory->offsets = calloc(count, sizeof(uint64_t));
    directory->sizes = calloc(count, sizeof(uint64_t));
    *result = directory;
    return (directory->offsets && directory->sizes) || tx_fail_memory(err);
}

static void set_frames_aside(struct tiff_writer *writer, const struct tx_tiff_encoder *encoder)
{
    const struct tx_image *image = encoder->image;
    if (!writer->metadata || writer->metadata->stack_kind == TX_STACK_NONE || encoder->tiled ||
        encoder->compression != COMPRESSION_NONE || writer->metadata->stack_kind == TX_STACK_OME)
        return;
    size_t frame_size = image->height * tx_packed_size(&encoder->packing, image->width);
    writer->next_frame = writer->end;
    writer->frames_end = writer->end += writer->file.page_count * frame_size;
}

static bool begin_page(struct tx_writer *base, struct tx_encoder *planned, struct tx_error *err)
{
    struct tiff_writer *writer = (struct tiff_writer *)base;
    const struct tx_tiff_encoder *encoder = (const struct tx_tiff_encoder *)planned;
    if (encoder->level == 0) {
        if (!write_pending(writer, err) ||
            !tx_metadata_copy(encoder->image->metadata, &writer->metadata, err))
            return false;
        if (!writer->link)
            set_frames_aside(writer, encoder);
    }
    writer->mask = NULL;
    if (!add_pending(writer, encoder, &writer->samples, err) ||
        (encoder->image->mask && !add_pending(writer, encoder, &writer->mask, err)))
        return false;
    tx_tiff_describe_samples(encoder, &writer->samples->tags);
    if (writer->mask)
        tx_tiff_describe_mask(encoder, &writer->mask->tags);
    return true;
}

static bool write_chunk(struct tiff_writer *writer, struct pending *directory, const uint8_t *data,
                        size_t size, struct tx_error *err)
{
    bool frame =
        directory == writer->directories && writer->next_frame + size <= writer->frames_end;
    uint64_t *cursor = frame ? &writer->next_frame : &writer->end;
    directory->offsets[directory->count] = *cursor;
    directory->sizes[directory->count++] = size;
    *cursor += size;
    return tx_write_at(writer->file.fd, data, size, *cursor - size, err);
}

static bool put(struct tx_writer *base, struct tx_chunk *chunk, struct tx_error *err)
{
    struct tiff_writer *writer = (struct tiff_writer *)base;
    size_t mask_size = writer->mask ? chunk->mask_size : 0, size = chunk->size - mask_size;
    return write_chunk(writer, writer->samples, chunk->bytes.data, size, err) &&
           (!writer->mask ||
            write_chunk(writer, writer->mask, chunk->bytes.data + size, mask_size, err));
}

static bool end_page(struct tx_writer *base, struct tx_error *err)
{
    return tx_tags_check(&((struct tiff_writer *)base)->samples->tags, err);
}

static bool finish(struct tx_writer *base, struct tx_error *err)
{
    return write_pending((struct tiff_writer *)base, err);
}

static void close_writer(struct tx_writer *base)
{
    discard_pending((struct tiff_writer *)base);
    free(base);
}

bool tx_tiff_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                         struct tx_writer **result, struct tx_error *err)
{
    struct tiff_writer *writer = malloc(sizeof *writer);
    if (!writer)
        return tx_fail_memory(err);
    *writer = (struct tiff_writer){
        .writer = {plan_page, begin_page, put, end_page, finish, close_writer},
        .file = *file,
        .options = *options,
        .end = HEADER_SIZE,
    };
    *result = &writer->writer;
    return true;
}
