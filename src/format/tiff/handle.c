#include "format/tiff/handle.h"

#include "base/io.h"

#include <stdarg.h>
#include <stdlib.h>

/* libtiff only warns of these, and goes on with samples that it has made up. */
static const char *const damage_warnings[] = {
    "Premature EO",        "Line length mismatch", "Premature end",  "premature end",
    "bad Huffman code",    "bad arithmetic code",  "instead of RST", "Improper JPEG strip/tile",
    "due to lack of data", "Bad code word",
};

static void record(struct tx_tiff_handle *handle, const char *kind, const char *cause)
{
    const char *line = strstr(cause, " at line ");
    if (handle->counts_bad_lines && line && !strstr(cause, "EOF")) {
        char place[sizeof handle->last_bad_line];
        snprintf(place, sizeof place, "%.*s", (int)strcspn(line, "("), line);
        handle->bad_lines += strcmp(place, handle->last_bad_line) != 0;
        memcpy(handle->last_bad_line, place, sizeof place);
        return;
    }
    if (!handle->failed)
        snprintf(handle->cause, sizeof handle->cause, "%s%.*s", kind, (int)strcspn(cause, "\n"),
                 cause);
    handle->failed = true;
}

static int on_error(TIFF *, void *context, const char *, const char *format, va_list args)
{
    struct tx_tiff_handle *handle = context;
    char text[512];
    vsnprintf(text, sizeof text, format, args);
    record(handle, handle->input ? "damaged or unsupported TIFF: " : "cannot compress: ", text);
    return 1;
}

static int on_warning(TIFF *, void *context, const char *, const char *format, va_list args)
{
    char text[512];
    vsnprintf(text, sizeof text, format, args);
    for (size_t i = 0; i < TX_COUNT(damage_warnings); i++)
        if (strstr(text, damage_warnings[i]))
            record(context, "damaged: ", text);
    return 1;
}

static toff_t get_size(thandle_t context)
{
    const struct tx_tiff_handle *handle = context;
    return handle->input ? handle->input->size : handle->written;
}

static tmsize_t read_bytes(thandle_t context, void *data, tmsize_t wanted)
{
    struct tx_tiff_handle *handle = context;
    if (!handle->input || handle->position >= handle->input->size)
        return 0;
    size_t size = TX_MIN((uint64_t)wanted, handle->input->size - handle->position);
    struct tx_error err;
    if (!tx_read_at(handle->input->fd, data, size, handle->position, &err)) {
        record(handle, "", err.cause);
        return -1;
    }
    handle->position += size;
    if (!handle->pads)
        return (tmsize_t)size;
    memset((uint8_t *)data + size, 0, (size_t)wanted - size);
    return wanted;
}

static tmsize_t write_bytes(thandle_t context, void *data, tmsize_t size)
{
    struct tx_tiff_handle *handle = context;
    struct tx_error err;
    if (handle->capture && !tx_chunk_append(handle->capture, data, (size_t)size, &err)) {
        record(handle, "", err.cause);
        return -1;
    }
    handle->position += (uint64_t)size;
    handle->written = TX_MAX(handle->written, handle->position);
    return size;
}

static toff_t seek(thandle_t context, toff_t offset, int whence)
{
    struct tx_tiff_handle *handle = context;
    uint64_t origin = whence == SEEK_SET   ? 0
                      : whence == SEEK_CUR ? handle->position
                                           : get_size(context);
    return handle->position = origin + offset;
}

static int close_nothing(thandle_t)
{
    return 0;
}

static bool open_handle(const struct tx_input *input, const char *mode, size_t memory,
                        struct tx_tiff_handle **result, struct tx_error *err)
{
    struct tx_tiff_handle *handle = calloc(1, sizeof *handle);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    bool ok = (handle && options) || tx_fail_memory(err);
    if (ok) {
        handle->input = input;
        TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
        TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
        TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)TX_MIN(memory, PTRDIFF_MAX));
        handle->tiff = TIFFClientOpenExt("TIFF", mode, handle, read_bytes, write_bytes, seek,
                                         close_nothing, get_size, NULL, NULL, options);
        ok = tx_tiff_handle_check(handle, handle->tiff, err);
    }
    TIFFOpenOptionsFree(options);
    if (ok)
        *result = handle;
    else
        tx_tiff_handle_close(handle);
    return ok;
}

bool tx_tiff_handle_open(const struct tx_input *input, uint64_t offset, size_t memory,
                         struct tx_tiff_handle **result, struct tx_error *err)
{
    /* The header only, no mapping, and strips as they are stored. */
    struct tx_tiff_handle *handle;
    if (!open_handle(input, "rhmc", TX_MAX(memory, TX_MAX_METADATA), &handle, err))
        return false;

    /* libtiff also reports errors in tags that it can do without. */
    if (TIFFSetSubDirectory(handle->tiff, offset)) {
        handle->failed = false;
        *result = handle;
        return true;
    }
    tx_tiff_handle_check(handle, false, err);
    tx_tiff_handle_close(handle);
    return false;
}

bool tx_tiff_handle_create(struct tx_tiff_handle **handle, struct tx_error *err)
{
    return open_handle(NULL, "wl", SIZE_MAX, handle, err);
}

bool tx_tiff_handle_check(struct tx_tiff_handle *handle, bool succeeded, struct tx_error *err)
{
    if (handle->failed)
        return tx_fail(err, "%s", handle->cause);
    return succeeded || tx_fail(err, "damaged: libtiff cannot decode the image");
}

void tx_tiff_handle_close(struct tx_tiff_handle *handle)
{
    if (handle && handle->tiff) {
        handle->capture = NULL;
        TIFFClose(handle->tiff);
    }
    free(handle);
}
