#include "meta/core/follow.h"

#include "base/matrix.h"

void tx_follow_dropped(const struct tx_follow *follow, const char *what, const char *why)
{
    tx_notice(follow->change->path, "dropped %s: %s", what, why);
}

void tx_follow_unheld(const struct tx_follow *follow, const char *what, const char *pronoun)
{
    tx_notice(follow->change->path, "dropped %s: %s cannot hold %s", what, follow->change->format,
              pronoun);
}

bool tx_follow_texel_size(const struct tx_follow *follow, double size[2])
{
    if (!follow->affine)
        return false;
    const double *n = follow->inverse;
    double across[2] = {n[0] * size[0], n[3] * size[1]}, down[2] = {n[1] * size[0], n[4] * size[1]};
    size[0] = hypot(across[0], across[1]);
    size[1] = hypot(down[0], down[1]);

    /* A turn after a resize that rounded its sides leaves a corner this near to square. */
    double cosine = (across[0] * down[0] + across[1] * down[1]) / (size[0] * size[1]);
    return fabs(cosine) < 0.01;
}

bool tx_follow_point(const struct tx_follow *follow, double point[2])
{
    tx_matrix_apply(follow->change->matrix, point[0], point[1], point);
    return follow->change->has_matrix && isfinite(point[0] + point[1]);
}
