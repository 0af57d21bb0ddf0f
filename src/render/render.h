/* Runs a program on one device. Each pass asks the one before it for only the window it needs. */
#pragma once

#include "device/device.h"

/* Where the first pass gets its input: any rectangle inside the page. */
struct tx_supply {
    bool (*read)(struct tx_supply *supply, struct tx_rect rect, uint8_t *dst, size_t pitch,
                 struct tx_error *err);

    /* Instead of that, the whole page in the memory of the renderer's GPU. */
    const uint8_t *on_card;
    size_t pitch;
};

/* Starts zeroed but for the device, which it owns. */
struct tx_renderer {
    struct tx_device *device;
    bool supply_failed; /* the last failure was not the device's */
    int64_t reading;    /* nanoseconds that the last render spent in the supply */

    /* What each slot of the device holds. Slot 0 is for what the host supplies, so the passes over
     * a page on the card take theirs from 1 on. */
    struct tx_held_window {
        uint64_t pass_id;
        struct tx_window window;
    } held[TX_MAX_PASSES];
};

/* Renders `rect` of the program's output as packed rows, in windows of at most about `memory`
 * bytes. If `dst` is NULL, the result stays in the device's result memory. */
bool tx_render(struct tx_renderer *renderer, const struct tx_program *program,
               struct tx_supply *supply, struct tx_rect rect, size_t memory, uint8_t *dst,
               struct tx_error *err);

void tx_renderer_close(struct tx_renderer *renderer);
