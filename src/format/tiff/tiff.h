/* TIFF and BigTIFF. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

bool tx_tiff_recognise(const uint8_t *head, size_t size);
bool tx_tiff_open_reader(const struct tx_input *input, const struct tx_read_options *options,
                         struct tx_reader **reader, struct tx_error *err);
bool tx_tiff_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                         struct tx_writer **writer, struct tx_error *err);
