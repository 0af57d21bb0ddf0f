#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int caught;

static void note_signal(int number)
{
    caught = number;
}

void tx_catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(numbers[i],
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESETHAND},
                      NULL);
    }
}

int tx_interruption(void)
{
    return caught;
}
