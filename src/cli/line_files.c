#include "cli/line_files.h"

#include "base/hash.h"
#include "base/path.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Sidecars share a name with their image up to its first dot, and a file system may not tell
 * capitals apart. An OME file may take its description from any other in its folder. */
static bool hash_family(const char *path, uint64_t *hash)
{
    struct stat folder;
    char *here = tx_path_beside(path, ".");
    bool found = here && stat(here, &folder) == 0;
    free(here);
    if (!found)
        return false;
    *hash = tx_hash(0, (uint64_t[]){folder.st_dev, folder.st_ino}, sizeof(uint64_t[2]));
    const char *name = tx_path_name(path);
    for (name = strcasestr(name, ".ome") ? "" : name; *name && *name != '.'; name++)
        *hash = tx_hash(*hash, &(char){(char)tolower((unsigned char)*name)}, 1);
    return true;
}

static bool is_one_to_one(const struct tx_invocation *invocation)
{
    const struct tx_batch_options *batch = &invocation->batch;
    for (int i = 0; i < TX_MAX_STEPS; i++)
        if (batch->map_paths[i])
            return false;
    return !invocation->help && batch->input_count == 1 && batch->output && !batch->files_from &&
           !batch->name && !batch->in_place && !batch->dry_run &&
           strcmp(batch->inputs[0], "-") != 0 && strcmp(batch->output, "-") != 0;
}

bool tx_find_line_files(const struct tx_invocation *invocation, struct tx_line_files *files)
{
    if (!is_one_to_one(invocation))
        return false;
    const char *input = invocation->batch.inputs[0], *output = invocation->batch.output;
    struct stat status;
    char real[PATH_MAX];
    if (!(lstat(output, &status) == 0 ? S_ISREG(status.st_mode) : errno == ENOENT) ||
        stat(input, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    files->input_size = (uint64_t)status.st_size;
    return realpath(input, real) && hash_family(input, &files->read[0]) &&
           hash_family(real, &files->read[1]) && hash_family(output, &files->written);
}
