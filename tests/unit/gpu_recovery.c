/* A GPU goes on working after a call has failed, as for a file too large for it. */
#include "cli/self_check.h"
#include "device/gpu.h"
#include "expect.h"

int main(void)
{
    enum { SKIPPED = 77 };
    struct tx_error err;
    struct tx_verdict verdict = {};
    if (!tx_card_open(0, &verdict.card, &err))
        return SKIPPED;
    EXPECT(verdict.card->open_device(verdict.card, TX_BIND_ARRAY, &verdict.renderer.device, &err));
    struct tx_device *device = verdict.renderer.device;
    uint8_t *data;
    EXPECT(!device->reserve_result(device, (size_t)1 << 46, &data, &err));
    EXPECT(tx_self_check(&verdict, 1, &err));
    EXPECT(verdict.kernels > 0 && verdict.kernels_differing == 0);
    tx_renderer_close(&verdict.renderer);
    verdict.card->close(verdict.card);
    return 0;
}
