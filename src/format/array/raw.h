/* Arrays of samples that lie in a file as they would in memory: raw dumps, and NumPy's .npy. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

bool tx_raw_open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err);
bool tx_raw_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                        struct tx_writer **writer, struct tx_error *err);

bool tx_npy_recognise(const uint8_t *head, size_t size);
bool tx_npy_open_reader(const struct tx_input *input, const struct tx_read_options *options,
                        struct tx_reader **reader, struct tx_error *err);
bool tx_npy_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                        struct tx_writer **writer, struct tx_error *err);
