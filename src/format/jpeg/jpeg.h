/* JPEG, through libjpeg-turbo. */
#pragma once

#include "format/writer.h"

bool tx_jpeg_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                         struct tx_writer **writer, struct tx_error *err);
