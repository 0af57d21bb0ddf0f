#pragma once

#include "format/writer.h"

/* A writer that copies the file `same_samples` as it is. The samples are still decoded, so that a
 * damaged file is refused. */
bool tx_open_copier(const struct tx_output_file *file, const struct tx_write_options *options,
                    struct tx_writer **writer, struct tx_error *err);
