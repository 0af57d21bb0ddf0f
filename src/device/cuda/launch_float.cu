#define TX_PRECISE 0
#define TX_LAUNCHER tx_launch_float
#include "device/cuda/arithmetic.cuh"
