/* Checks that the inputs of a stack lie in one place, and that their numbers mean the same. */
#pragma once

#include "input/planned_page.h"

/* Starts zeroed. It keeps a page of the first input that is a measurement. */
struct tx_agreement {
    struct tx_file *file;
    struct tx_page *page;
};

bool tx_agreement_check(struct tx_agreement *agreement, const struct tx_planned_page *planned,
                        struct tx_error *err);
void tx_agreement_free(struct tx_agreement *agreement);
