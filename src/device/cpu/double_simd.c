#define TX_PRECISE 1
#define TX_RUNNERS tx_double_runners
#include "device/cpu/arithmetic.h"
