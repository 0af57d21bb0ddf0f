#include "stats/levels.h"

enum { FEW_LEVELS = 32 };

void tx_levels_start(struct tx_levels *levels)
{
    levels->low = INT64_MAX / 2;
    levels->high = INT64_MIN / 2;
}

void tx_levels_note(struct tx_levels *levels, const struct tx_image *image, const uint8_t *samples,
                    size_t texels)
{
    int64_t low = levels->low, high = levels->high;
    int bands = tx_image_bands(image);
    for (size_t i = 0; i < texels && high - low < FEW_LEVELS - 1; i++) {
        for (int c = 0; c < bands; c++) {
            int64_t value = (int64_t)tx_sample_get(samples, image->type, i * image->channels + c);
            bool counts =
                c != image->alpha && !(image->has_nodata && (double)value == image->nodata);
            low = counts ? TX_MIN(low, value) : low;
            high = counts ? TX_MAX(high, value) : high;
        }
    }
    for (int_fast64_t seen = levels->low;
         low < seen && !atomic_compare_exchange_weak(&levels->low, &seen, low);)
        continue;
    for (int_fast64_t seen = levels->high;
         high > seen && !atomic_compare_exchange_weak(&levels->high, &seen, high);)
        continue;
}

void tx_levels_report(struct tx_levels *levels, const char *path)
{
    int64_t count = levels->high - levels->low + 1;
    if (count > 0 && count < FEW_LEVELS && (count > 1 || levels->low == 0))
        tx_notice(path,
                  "the narrower type leaves only %d level%s; --range auto stretches the data "
                  "over all of them",
                  (int)count, count == 1 ? "" : "s");
}
