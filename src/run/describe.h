/* What `texel info` tells of a file. */
#pragma once

#include "run/book.h"
#include "run/pool.h"

#include <jansson.h>

/* Adds members for the book's first page, and for any pages that differ from it. */
bool tx_describe_book(struct tx_book *book, json_t *object, struct tx_error *err);

/* Adds "stats": an object for each channel, over all the book's pages. */
bool tx_describe_samples(struct tx_book *book, struct tx_worker *worker, json_t *object,
                         struct tx_error *err);
