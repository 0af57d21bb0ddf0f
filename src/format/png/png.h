/* PNG. libpng owns the container and interlacing; other samples go round it. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

bool tx_png_open_writer(const struct tx_output_file *file, const struct tx_write_options *options,
                        struct tx_writer **writer, struct tx_error *err);
