#define TX_PRECISE 1
#define TX_LAUNCHER tx_launch_double
#include "device/cuda/arithmetic.cuh"
