/* What this process may use. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* The cores of its affinity mask, or its control group's quota if that is less. */
int tx_usable_cores(void);

/* The machine's memory in bytes, or a limit below if that is less. */
size_t tx_usable_memory(void);

/* These are infinite if there is no limit. /proc and /sys are looked for under `root`. */
double tx_cgroup_cores(const char *root);
double tx_cgroup_memory(const char *root);
double tx_address_space(void); /* ulimit -v or -d */

/* How many files it may have open. */
int tx_usable_descriptors(void);

int64_t tx_nanoseconds(void);

/* A thread that takes no signal from outside. Those go to the first, which alone waits on pipes. */
bool tx_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
