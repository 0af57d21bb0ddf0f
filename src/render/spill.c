#include "render/spill.h"

#include "base/io.h"

enum { PANEL_ROW_SIZE = 512, TRANSFER_SIZE = 32 << 10 };

/* Moves `rect` between a block and memory, a few rows of one panel at a time. */
static bool transfer(const struct tx_spilled *block, struct tx_rect rect, const uint8_t *src,
                     uint8_t *dst, size_t pitch, struct tx_error *err)
{
    uint8_t packed[TRANSFER_SIZE];
    size_t texel_size = block->texel_size;
    int panel = (int)TX_MAX(1, PANEL_ROW_SIZE / texel_size);
    for (int left = rect.x - rect.x % panel; left < rect.x + rect.width; left += panel) {
        size_t row_size = TX_MIN(panel, block->width - left) * texel_size;
        int x = TX_MAX(left, rect.x), width = TX_MIN(left + panel, rect.x + rect.width) - x;
        for (int y = 0, rows; y < rect.height; y += rows) {
            rows = TX_MIN((int)(TRANSFER_SIZE / row_size), rect.height - y);
            uint64_t offset =
                block->offset + left * texel_size * block->height + (rect.y + y) * row_size;
            size_t position = y * pitch + (x - rect.x) * texel_size;
            if (src)
                tx_copy_rows(packed, row_size, src + position, pitch, row_size, rows);
            if (src ? !tx_write_at(block->fd, packed, rows * row_size, offset, err)
                    : !tx_read_at(block->fd, packed, rows * row_size, offset, err))
                return false;
            if (dst)
                tx_copy_rows(dst + position, pitch, packed + (x - left) * texel_size, row_size,
                             width * texel_size, rows);
        }
    }
    return true;
}

bool tx_spill_write(const struct tx_spilled *block, const uint8_t *samples, struct tx_error *err)
{
    struct tx_error cause;
    if (transfer(block, (struct tx_rect){0, 0, block->width, block->height}, samples, NULL,
                 block->width * block->texel_size, &cause))
        return true;
    return tx_fail(err, "temporary file: %s; raise --memory or choose a folder with --temp",
                   cause.cause);
}

bool tx_spill_read(const struct tx_spilled *block, struct tx_rect rect, uint8_t *dst, size_t pitch,
                   struct tx_error *err)
{
    return transfer(block, rect, NULL, dst, pitch, err);
}
