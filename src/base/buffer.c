#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

bool tx_buffer_reserve(struct tx_buffer *buffer, size_t size, struct tx_error *err)
{
    if (buffer->data && size <= buffer->capacity)
        return true;
    tx_buffer_free(buffer);

    size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    /* A huge page is cleared in the time that a few dozen small ones take to fault in. */
    size_t held = size + TX_BUFFER_SLACK;
    if (alignment == HUGE_PAGE && held % HUGE_PAGE > HUGE_PAGE / 8)
        held += HUGE_PAGE - held % HUGE_PAGE;
    void *data;
    if (size > SIZE_MAX / 2 || posix_memalign(&data, alignment, held) != 0)
        return tx_fail(err, "out of memory: %zu MB more are needed", size / 1000000 + 1);
    if (alignment == HUGE_PAGE)
        madvise(data, held - held % HUGE_PAGE, MADV_HUGEPAGE);
    *buffer = (struct tx_buffer){data, size};
    return true;
}

void tx_buffer_free(struct tx_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct tx_buffer){0};
}

void tx_copy_rows(uint8_t *dst, size_t dst_pitch, const uint8_t *src, size_t src_pitch,
                  size_t row_size, int rows)
{
    for (int y = 0; y < rows; y++)
        memcpy(dst + y * dst_pitch, src + y * src_pitch, row_size);
}
