/* Comparing two files: all their pages, the verdict and what is said of it. */
#pragma once

#include "compare/measure.h"

#include <jansson.h>

/* In the order of their gravity. */
enum tx_outcome { TX_SAME, TX_WITHIN, TX_DIFFERENT, TX_TROUBLE, TX_VERDICTS };

extern const char *const tx_verdict_names[TX_VERDICTS];

/* A number that the user may leave out. */
struct tx_bound {
    bool given;
    double value;
};

/* All zero demands equal samples. */
struct tx_criteria {
    struct tx_bound absolute, relative, ulps;
    struct tx_bound allowed, limit;
    bool allows_percent;
    struct tx_bound least_psnr, least_ssim, peak;
};

struct tx_comparison {
    char *name;                  /* relative to the trees */
    const char *paths[TX_ROLES]; /* one is NULL for a file without a partner */
    const char *unreadable;      /* why a file or folder of a tree cannot be read */

    enum tx_outcome verdict;
    double severity; /* orders comparisons with one verdict */
    int page;        /* the worst */
    json_t *result;  /* as --json prints it */
    bool shown;      /* the report has a preview of it */

    bool longer_dump; /* one file has more bytes than --raw describes */

    /* These are held only between tx_comparison_open and tx_comparison_close. */
    struct tx_sequence sequences[TX_ROLES];
    struct tx_pair pair;
};

/* What all the comparisons of a run share. */
struct tx_judge {
    const struct tx_job_spec *spec;
    struct tx_job_spec for_longer_dumps; /* the same, with may_be_longer set */
    struct tx_job_spec beside_dumps;     /* the same, without the dump's --axes */
    const struct tx_criteria *criteria;
    bool wants_scores, wants_causes; /* also of pairs that pass */
    size_t memory;                   /* for one comparison */
};

/* Sets the verdict and the result, whatever happens, and leaves the comparison open. */
void tx_compare(struct tx_comparison *comparison, const struct tx_judge *judge,
                struct tx_worker *worker);

/* Makes `pair` the worst page; free if it still is. A lone file stands on both sides. */
bool tx_comparison_open(struct tx_comparison *comparison, const struct tx_judge *judge,
                        struct tx_worker *worker, struct tx_error *err);
void tx_comparison_close(struct tx_comparison *comparison);
