#define TX_PRECISE 0
#define TX_RUNNERS tx_float_runners
#include "device/cpu/arithmetic.h"
