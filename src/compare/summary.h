/* A comparison's result as a JSON object, from which every other account of it is made. */
#pragma once

#include "compare/comparison.h"

#include <stdio.h>

/* The criteria that a pair's samples do not meet. */
struct tx_breaches {
    bool allowance; /* too many pixels fail */
    bool unscored;  /* only scores judge, and a sample is not finite on one side */
    bool limit, psnr, ssim;
};

struct tx_findings {
    int pages[TX_ROLES];
    int misshapen, differing_pages;  /* pages */
    struct tx_measures total, worst; /* of all pages, and of the worst one */
    struct tx_ssim ssim;
    double peak; /* 0 if no score was taken */
    struct tx_breaches breaches;
    char disagreement[TX_DISAGREEMENT_SIZE]; /* of the first page that has one */
};

double tx_psnr(const struct tx_findings *found);
double tx_ssim(const struct tx_findings *found);

/* Has every member that a result must have, most of them null. */
json_t *tx_blank_result(const struct tx_comparison *comparison);

/* Each completes the result with the verdict, and with a summary that is given or made. */
void tx_conclude(struct tx_comparison *comparison, const char *summary);
void tx_summarise(struct tx_comparison *comparison, const struct tx_findings *found,
                  const struct tx_criteria *criteria);
void tx_summarise_trouble(struct tx_comparison *comparison, const struct tx_error *err);

/* One member as text, or ""; and as a number, or 0. */
const char *tx_text_of(const json_t *object, const char *key);
double tx_number_of(const json_t *object, const char *key);

/* Writes the indented lines that follow a result's summary: the scores and the causes. */
void tx_write_details(FILE *stream, const json_t *result);
