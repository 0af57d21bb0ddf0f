#include "compare/document.h"

#include "base/safe/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool fill(int fd, tx_author *author, void *context, struct tx_error *err)
{
    int own = dup(fd);
    FILE *stream = own < 0 ? NULL : fdopen(own, "w");
    if (!stream) {
        tx_fail(err, "cannot write: %s", strerror(errno));
        if (own >= 0)
            close(own);
        return false;
    }
    bool ok = author(stream, context, err), written = !ferror(stream);
    written &= fclose(stream) == 0;
    return ok && (written || tx_fail(err, "cannot write: %s", strerror(errno)));
}

bool tx_write_document(const char *path, const char *temp, tx_author *author, void *context,
                       struct tx_error *err)
{
    struct tx_output output;
    bool ok = tx_output_open(&output, path, temp, err) && fill(output.fd, author, context, err) &&
              tx_output_commit(&output, err);
    tx_output_close(&output);
    return ok || tx_blame(err, path);
}
