/* Telling a label mask, which the default filter would blend, from a picture. */
#pragma once

#include "format/reader.h"

/* Wraps a page, so that closing it gives a notice if what was read looks like a mask. */
bool tx_watch_for_labels(struct tx_page **page, const char *path, struct tx_error *err);
