/* The worker threads. One pool serves many files, the parts of one file, or both at once. */
#pragma once

#include "render/gpus.h"

/* Gives the calling thread's worker. Other threads start when there is first work for them. */
bool tx_pool_open(struct tx_worker **worker, struct tx_error *err);
void tx_pool_close(struct tx_worker *worker);

/* Starts a run. Zero `threads` and `memory` become the defaults. Fails if a GPU that was asked for
 * cannot be used. */
bool tx_pool_configure(struct tx_worker *worker, const struct tx_settings *settings,
                       struct tx_error *err);

/* Takes pieces of some work until none is left. */
typedef void tx_work(struct tx_worker *worker, void *context);

/* Calls `work` here, and on up to `helpers` other workers as they fall idle. Returns when every
 * call has. May be called from within such a call. */
void tx_parallel(struct tx_worker *worker, int helpers, tx_work *work, void *context);

/* Calls `each` for every index below `count`, in parallel, until an interruption. */
typedef void tx_each(struct tx_worker *worker, void *context, size_t index);
void tx_parallel_for(struct tx_worker *worker, size_t count, tx_each *each, void *context);

/* The same for the files of a run, outside any other parallel work. A worker that is to wait for a
 * GPU lends its core meanwhile, so that a further thread can begin another file. */
void tx_parallel_files(struct tx_worker *worker, size_t count, tx_each *each, void *context);
void tx_lend_core(struct tx_worker *worker);
void tx_take_core_back(struct tx_worker *worker);
