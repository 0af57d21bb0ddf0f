#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

/* `timeout` signals the process and then its group, and a shell may pass a signal on as well. */
enum { ECHO_MILLISECONDS = 500, MAX_LITTER = 2048 };

static struct tx_context *interrupted;
static _Atomic int64_t first_heard;
static atomic_bool dying;
static _Atomic(const char *) litter[MAX_LITTER];

static void end_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void note_signal(int number)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    int64_t now = (int64_t)clock.tv_sec * 1000 + clock.tv_nsec / 1000000 + 1, first = 0;
    if (atomic_compare_exchange_strong(&first_heard, &first, now)) {
        interrupted->interruption = number;
    } else if (number != SIGPIPE && now - first > ECHO_MILLISECONDS) {
        dying = true;
        for (int i = 0; i < MAX_LITTER; i++) {
            const char *path = litter[i];
            if (path)
                unlink(path);
        }
        end_by(number);
    }
}

void tx_end_if_interrupted(void)
{
    if (interrupted->interruption)
        end_by(interrupted->interruption);
}

static void track(struct tx_context *, const char *path, bool exists)
{
    const char *old = exists ? NULL : path, *new = exists ? path : NULL;
    for (int i = 0; i < MAX_LITTER; i++)
        if (litter[i] == old &&
            atomic_compare_exchange_strong(&litter[i], &(const char *){old}, new))
            break;
    /* The handler may be reading `old`, so its owner must not go on to free it. */
    while (dying)
        pause();
}

void tx_catch_signals(struct tx_context *context)
{
    interrupted = context;
    context->track = track;
    static const int numbers[] = {SIGINT,  SIGTERM, SIGHUP,  SIGPIPE,
                                  SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler == SIG_DFL) /* not under nohup or a profiler */
            sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}
