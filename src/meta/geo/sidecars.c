#include "meta/geo/sidecars.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/path.h"
#include "kernels/target.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

unsigned tx_sidecars_present(const char *image)
{
    unsigned present = 0;
    char name[PATH_MAX];
    for (enum tx_sidecar kind = 0; kind < TX_SIDECAR_KINDS; kind++)
        present |= (unsigned)tx_sidecar_find(image, kind, name) << kind;
    return present;
}

uint64_t tx_sidecars_stamp(const char *image)
{
    uint64_t stamp = 0;
    char name[PATH_MAX];
    struct stat status;
    for (enum tx_sidecar kind = 0; kind < TX_SIDECAR_OVERVIEWS; kind++)
        if (tx_sidecar_find(image, kind, name) && stat(name, &status) == 0)
            stamp = tx_hash(stamp, &(uint64_t){tx_content_stamp(&status)}, sizeof stamp) | 1;
    return stamp;
}

static bool serves_another(const char *world, const char *image)
{
    static const char *const extensions[] = {".tif", ".tiff", ".png", ".jpg", ".jpeg",
                                             ".jp2", ".gif",  ".bmp", ".webp"};
    int stem = (int)(tx_path_extension(image) - image);
    for (size_t i = 0; i < 2 * TX_COUNT(extensions); i++) {
        char other[PATH_MAX], its_world[PATH_MAX];
        snprintf(other, sizeof other, "%.*s%s", stem, image, extensions[i / 2]);
        for (char *c = other + stem; i % 2 && *c; c++)
            *c = (char)toupper((unsigned char)*c);
        if (strcmp(other, image) != 0 && access(other, F_OK) == 0 &&
            tx_sidecar_find(other, TX_SIDECAR_WORLD, its_world) && strcmp(its_world, world) == 0)
            return true;
    }
    return false;
}

void tx_sidecars_remove(const char *image)
{
    static const char *const names[TX_SIDECAR_KINDS] = {"world file", ".aux.xml", ".msk", ".ovr"};
    char name[PATH_MAX];
    for (enum tx_sidecar kind = 0; kind < TX_SIDECAR_KINDS; kind++) {
        for (int i = 0; tx_sidecar_name(image, kind, i, name); i++) {
            if (access(name, F_OK) != 0 ||
                (kind == TX_SIDECAR_WORLD && serves_another(name, image)))
                continue;
            if (unlink(name) == 0)
                tx_notice(image, "removed its %s, which described the old file", names[kind]);
            else
                tx_notice(image, "its %s describes the old file, but cannot be removed: %s",
                          names[kind], strerror(errno));
        }
    }
}

static bool may_be_sidecar(const char *name)
{
    return tx_path_has_extension(name, (const char *[]){".xml", ".msk", ".ovr", ".wld", NULL}) ||
           tolower((unsigned char)name[strlen(name) - 1]) == 'w';
}

bool tx_folder_lacks_sidecars(const char *image, size_t limit)
{
    char *path = tx_path_beside(image, ".");
    DIR *folder = path ? opendir(path) : NULL;
    free(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(folder)) && limit-- && !may_be_sidecar(entry->d_name);)
        continue;
    bool lacks = !entry && !errno;
    closedir(folder);
    return lacks;
}
