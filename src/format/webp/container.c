#include "base/io.h"
#include "format/webp/webp.h"

#include <endian.h>

bool tx_webp_load(struct tx_webp_file *file, const struct tx_input *input, size_t memory,
                  struct tx_error *err)
{
    uint32_t head[2]; /* "RIFF", and the size of what follows */
    if (!tx_read_at(input->fd, head, sizeof head, 0, err))
        return false;
    uint64_t size = sizeof head + le32toh(head[1]);
    if (size > input->size)
        return tx_fail(err, "truncated: the file ends before its data does");
    if (size > memory)
        return tx_fail(err, "a WebP is read whole, and this needs %zu MB; raise --memory",
                       (size_t)size / 1000000 + 1);
    if (!tx_buffer_reserve(&file->bytes, size, err) ||
        !tx_read_at(input->fd, file->bytes.data, size, 0, err))
        return false;
    file->data = (WebPData){file->bytes.data, size};
    file->chunks = WebPMuxCreate(&file->data, false);
    return file->chunks || tx_fail(err, "damaged: its chunks are not those of a WebP file");
}

void tx_webp_free(struct tx_webp_file *file)
{
    WebPMuxDelete(file->chunks);
    tx_buffer_free(&file->bytes);
}
