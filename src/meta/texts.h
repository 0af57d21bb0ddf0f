/* Text that PNG keeps under a keyword and TIFF in a tag. */
#pragma once

#include <stddef.h>

/* The PNG keyword for a tag, or NULL. */
const char *tx_keyword_of_tag(int id);
