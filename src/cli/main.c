#include "base/isa.h"
#include "base/machine.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/signals.h"
#include "render/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A file opened later would take a closed stream's number, and with it the messages. Opened the
 * wrong way round, the stand-in still fails when used. */
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) != fd)
            _exit(TX_EXIT_USAGE);
}

static void prepare_process(void)
{
    occupy_closed_streams();
    /* Freed buffers are to be used again, not handed back: fresh pages are slow. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    /* Each thread's own heap would take 64 MB of addresses. */
    if (isfinite(tx_address_space()))
        mallopt(M_ARENA_MAX, 1);
    /* One write for each message, so that those of several processes do not mix. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    signal(SIGXFSZ, SIG_IGN);
    /* Each connection to the GPU adds to its start-up; eight give each of texel's streams its own.
     */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "8", false);
}

static bool is_one_of(const char *word, const char *a, const char *b)
{
    return strcmp(word, a) == 0 || strcmp(word, b) == 0;
}

static enum tx_exit dispatch(int argc, char **argv)
{
    struct tx_error err;
    struct tx_worker *worker;
    const char *isa = getenv("TEXEL_ISA");
    if (isa && *isa && !tx_isa_choose(isa, &err)) {
        tx_say_error(&err);
        return TX_EXIT_USAGE;
    }
    if (argc == 0 || is_one_of(argv[0], "--help", "-h") ||
        (argc == 1 && strcmp(argv[0], "help") == 0)) {
        tx_print_overview(argc ? stdout : stderr);
        return argc ? TX_EXIT_OK : TX_EXIT_USAGE;
    }
    if (is_one_of(argv[0], "--version", "-V")) {
        tx_print_version();
        return TX_EXIT_OK;
    }
    if (strcmp(argv[0], "--generate") == 0) {
        if (tx_generate(argc == 2 ? argv[1] : "", &err))
            return TX_EXIT_OK;
        tx_say_error(&err);
        return TX_EXIT_USAGE;
    }
    if (!tx_pool_open(&worker, &err)) {
        tx_say_error(&err);
        return TX_EXIT_USAGE;
    }
    enum tx_exit status = strcmp(argv[0], "help") == 0
                              ? tx_execute(2, (char *[]){argv[1], "--help", NULL}, NULL, worker)
                              : tx_execute(argc, argv, NULL, worker);
    tx_pool_close(worker);
    return status;
}

int main(int argc, char **argv)
{
    static struct tx_context context;
    prepare_process();
    tx_catch_signals(&context);
    struct tx_context_frame frame = tx_context_enter(&context);
    enum tx_exit status = dispatch(argc - 1, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !tx_interruption()) {
        tx_say("standard output", "cannot write: %s", strerror(errno));
        status = TX_MAX(status, TX_EXIT_FAILED);
    }
    tx_context_leave(frame);
    tx_end_if_interrupted();
    return (int)status;
}
