#include "meta/sidecars.h"

#include "base/path.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { ENDING_SIZE = 16 };

/* For "tif": ".tfw", ".tifw" and ".wld", each in lower case and then in upper case. */
static bool world_ending(const char *extension, int index, char ending[ENDING_SIZE])
{
    size_t length = strlen(extension);
    int form = index / 2 + (length < 2 || length > ENDING_SIZE - 3 ? 2 : 0);
    if (form == 0)
        snprintf(ending, ENDING_SIZE, ".%c%cw", extension[0], extension[length - 1]);
    else
        snprintf(ending, ENDING_SIZE, ".%.13s%s", form == 1 ? extension : "wld",
                 form == 1 ? "w" : "");
    for (char *c = ending; *c; c++)
        *c = (char)(index % 2 ? toupper((unsigned char)*c) : tolower((unsigned char)*c));
    return form <= 2;
}

bool tx_sidecar_name(const char *image, enum tx_sidecar kind, int index, char name[PATH_MAX])
{
    static const char *const suffixes[TX_SIDECAR_KINDS][4] = {
        [TX_SIDECAR_AUX] = {".aux.xml"},
        [TX_SIDECAR_MASK] = {".msk", ".MSK"},
        [TX_SIDECAR_OVERVIEWS] = {".ovr", ".OVR", ".msk.ovr"},
    };
    if (kind != TX_SIDECAR_WORLD)
        return index < 4 && suffixes[kind][index] &&
               snprintf(name, PATH_MAX, "%s%s", image, suffixes[kind][index]) < PATH_MAX;

    const char *dot = tx_path_extension(image);
    char ending[ENDING_SIZE];
    return world_ending(*dot ? dot + 1 : "", index, ending) &&
           snprintf(name, PATH_MAX, "%.*s%s", (int)(dot - image), image, ending) < PATH_MAX &&
           strcmp(name, image) != 0;
}

bool tx_sidecar_find(const char *image, enum tx_sidecar kind, char name[PATH_MAX])
{
    struct stat status;
    for (int i = 0; image && tx_sidecar_name(image, kind, i, name); i++)
        if (stat(name, &status) == 0 && S_ISREG(status.st_mode))
            return true;
    return false;
}
