#pragma once

#include "device/gpu.h"

/* Encodes generated rows on the CPU, and fails unless the card decodes them to the same. */
bool tx_check_decoder(struct tx_card *card, struct tx_device *device, struct tx_error *err);
