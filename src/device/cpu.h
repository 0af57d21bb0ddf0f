#pragma once

#include "base/isa.h"
#include "device/device.h"

bool tx_cpu_open(enum tx_isa isa, struct tx_device **device, struct tx_error *err);
