/* The CUDA device. In a build without CUDA every call fails and says so. */
#pragma once

#include "device/device.h"
#include "kernels/decode/packed.h"

struct tx_gpu_facts {
    char name[64];
    int major, minor; /* compute capability */
    size_t memory;
    int max_texture[2], max_pitched[2];
};

/* The CUDA runtime that is built in, as 1000 major + 10 minor; 0 if there is none. */
int tx_gpu_runtime_version(void);

struct tx_gpu_costs {
    double start_seconds; /* about what starting and stopping CUDA costs a run */
    int64_t least_page;   /* the bytes in and out below which a core is done sooner */
};
struct tx_gpu_costs tx_gpu_costs(void);

/* Starts the driver, which takes much of a second. Without a GPU it fails, and says why. */
bool tx_gpu_count(int *count, struct tx_error *err);
bool tx_gpu_describe(int index, struct tx_gpu_facts *facts, struct tx_error *err);

/* How many launches of the decoder can be under way at once. */
enum { TX_DECODER_LANES = 4 };

/* What all threads share of one GPU. */
struct tx_card {
    size_t free_memory; /* when it was opened */

    /* One thread at a time may use the device. Close it before the card. */
    bool (*open_device)(struct tx_card *card, enum tx_binding binding, struct tx_device **device,
                        struct tx_error *err);

    /* Memory that lasts as long as the card is open. That on the host is the GPU's to use as well.
     * One thread at a time. */
    bool (*allocate)(struct tx_card *card, bool on_host, size_t size, uint8_t **data,
                     struct tx_error *err);

    /* Starts to decode pages on an idle lane. Their outcomes tell when each is done. */
    bool (*decode)(struct tx_card *card, int lane, const struct tx_decoding *const *pages,
                   int count, struct tx_error *err);
    bool (*poll)(struct tx_card *card, int lane, bool *idle, struct tx_error *err);

    void (*close)(struct tx_card *card);
};

bool tx_card_open(int index, struct tx_card **card, struct tx_error *err);

/* Brings rows that lie on the device's card to the host, packed. */
static inline bool tx_fetch_from_card(struct tx_device *device, uint8_t *dst, const uint8_t *src,
                                      size_t pitch, size_t row_size, int rows, struct tx_error *err)
{
    uint8_t *result;
    return device->reserve_result(device, rows * row_size, &result, err) &&
           device->copy(device, result, row_size, src, pitch, row_size, rows, err) &&
           device->download(device, dst, rows * row_size, err);
}
