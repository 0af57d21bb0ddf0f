/* Two contexts in one process keep their notices and interruptions apart. */
#include "expect.h"
#include "render/pool.h"

#include <pthread.h>

enum { NOTICES = 500 };

struct client {
    struct tx_context context;
    const char *name;
    atomic_int heard;
};

static void hear(struct tx_context *context, const char *path, const char *text)
{
    struct client *client = (struct client *)context;
    EXPECT(strcmp(path, client->name) == 0 && strcmp(text, "0.5") == 0);
    client->heard++;
}

static void speak(struct tx_worker *, void *client, size_t)
{
    tx_notice(((struct client *)client)->name, "%g", 0.5);
}

static void *work(void *argument)
{
    struct client *client = argument;
    struct tx_context_frame frame = tx_context_enter(&client->context);
    struct tx_worker *worker;
    struct tx_error err;
    EXPECT(tx_pool_open(&worker, &err));
    EXPECT(tx_pool_configure(worker, &(struct tx_settings){.threads = 3}, &err));
    tx_parallel_for(worker, NOTICES, speak, client);
    tx_pool_close(worker);
    tx_context_leave(frame);
    return NULL;
}

int main(void)
{
    struct client clients[] = {{{.notice = hear}, "first", 0},
                               {{.notice = hear}, "second", 0},
                               {{.notice = hear, .interruption = 1}, "interrupted", 0}};
    pthread_t threads[TX_COUNT(clients)];
    for (size_t i = 0; i < TX_COUNT(clients); i++)
        EXPECT(pthread_create(&threads[i], NULL, work, &clients[i]) == 0);
    for (size_t i = 0; i < TX_COUNT(clients); i++)
        pthread_join(threads[i], NULL);
    EXPECT(clients[0].heard == NOTICES && clients[1].heard == NOTICES && clients[2].heard == 0);
    return 0;
}
