#include "format/damage.h"

#include <stdio.h>

static bool is_damage(const struct tx_error *err)
{
    static const char *const starts[] = {"truncated", "damaged", "corrupt"};
    for (size_t i = 0; i < TX_COUNT(starts); i++)
        if (strncmp(err->cause, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool tx_salvages(const struct tx_input *input, struct tx_error *err)
{
    if (!is_damage(err))
        return false;
    size_t length = strlen(err->cause);
    if (!input->salvage && !strstr(err->cause, "--salvage"))
        snprintf(err->cause + length, sizeof err->cause - length, "; --salvage reads what is left");
    return input->salvage;
}

bool tx_salvages_without(const struct tx_input *input, const char *lost, struct tx_error *err)
{
    if (!tx_salvages(input, err))
        return false;
    tx_notice(input->path, "%s; salvaged without %s", err->cause, lost);
    return true;
}
