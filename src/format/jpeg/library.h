/* libjpeg with texel's errors and files. Its failures leave by longjmp, so every call to it is made
 * within tx_jpeg_try. */
#pragma once

#include "format/reader.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

struct tx_jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf *escape;
    struct tx_error *err;
};

/* Starts zeroed, and must not move. */
struct tx_jpeg_decoder {
    struct jpeg_decompress_struct jpeg;
    struct tx_jpeg_errors errors;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr monitor;
    const struct tx_input *input;
    uint64_t position;
    bool ended;   /* the file has, and libjpeg was given an end marker in its place */
    bool damaged; /* and --salvage has gone on */
    uint8_t buffer[1 << 16];
};

/* Likewise. */
struct tx_jpeg_encoder {
    struct jpeg_compress_struct jpeg;
    struct tx_jpeg_errors errors;
    struct jpeg_destination_mgr destination;
    int fd;
    uint64_t position;
    uint8_t buffer[1 << 16];
};

/* Runs `work`, which may call libjpeg for the owner of `errors`. After a failure, only close that.
 */
bool tx_jpeg_try(struct tx_jpeg_errors *errors, bool (*work)(void *context, struct tx_error *err),
                 void *context, struct tx_error *err);

/* Reads the header, and keeps the segments of metadata if asked. Close it even after a failure. */
bool tx_jpeg_decoder_open(struct tx_jpeg_decoder *decoder, const struct tx_input *input,
                          bool with_metadata, struct tx_error *err);
void tx_jpeg_decoder_close(struct tx_jpeg_decoder *decoder);

bool tx_jpeg_encoder_open(struct tx_jpeg_encoder *encoder, int fd, struct tx_error *err);
void tx_jpeg_encoder_close(struct tx_jpeg_encoder *encoder);

/* Fails unless `memory` holds all the coefficients of an image. */
bool tx_jpeg_check_memory(const struct tx_image *image, size_t memory, struct tx_error *err);
