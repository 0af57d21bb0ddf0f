#include "cli/console.h"

#include "base/context.h"
#include "base/text.h"
#include "kernels/target.h"

#include <pthread.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_CELLS = 24, REDRAW_NANOSECONDS = 200000000 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    pthread_t painter;
    bool painting, stop, visible, was_drawn;
} console = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopping = PTHREAD_COND_INITIALIZER};

struct tx_voice *tx_voice(void)
{
    static struct tx_voice of_process;
    struct tx_voice *own = tx_context()->client;
    return own ? own : &of_process;
}

void tx_console_lock(void)
{
    pthread_mutex_lock(&console.lock);
    if (console.visible)
        fputs("\r\033[K", stderr);
    console.visible = false;
    fflush(stderr);
}

void tx_console_unlock(void)
{
    fflush(stdout);
    fflush(stderr);
    pthread_mutex_unlock(&console.lock);
}

static void say_text(const char *path, const char *text)
{
    struct tx_voice *voice = tx_voice();
    FILE *stream = voice->held[1] ? voice->held[1] : stderr;
    tx_console_lock();
    snprintf(voice->last_said, sizeof voice->last_said, "%s%s%s", path ? path : "",
             path && *path ? ": " : "", text);
    fputs("texel: ", stream);
    const char *prefixes[] = {voice->origin, path};
    for (size_t i = 0; i < TX_COUNT(prefixes); i++) {
        if (prefixes[i] && *prefixes[i]) {
            tx_put_text(stream, prefixes[i]);
            fputs(": ", stream);
        }
    }
    tx_put_text(stream, text);
    fputc('\n', stream);
    tx_console_unlock();
}

void tx_say(const char *path, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    say_text(path, text);
}

void tx_say_error(const struct tx_error *err)
{
    say_text(err->path, err->cause);
}

void tx_put_json(const json_t *object)
{
    struct tx_voice *voice = tx_voice();
    FILE *stream = voice->held[0] ? voice->held[0] : stdout;
    json_dumpf(object, stream, JSON_ENSURE_ASCII);
    fputc('\n', stream);
    voice->printed_json = true;
}

void tx_print_json(json_t *object)
{
    tx_console_lock();
    tx_put_json(object);
    tx_console_unlock();
    json_decref(object);
}

void tx_print_unreported_failure(size_t line)
{
    tx_console_lock();
    json_t *object = tx_voice()->printed_json
                         ? NULL
                         : json_pack("{s:I, s:s, s:o}", "line", (json_int_t)line, "status",
                                     "failed", "error", tx_json_text(tx_voice()->last_said));
    if (object)
        tx_put_json(object);
    tx_console_unlock();
    json_decref(object);
}

static void draw(struct tx_progress *progress)
{
    double fraction = TX_CLAMP(tx_progress_fraction(progress), 0, 1);
    double seconds = (double)(tx_nanoseconds() - progress->started) / 1e9;
    bool by_rows = progress->files == 1;
    char bar[BAR_CELLS + 1] = "", left[32] = "?", line[160];
    for (int cell = 0; cell < BAR_CELLS; cell++)
        bar[cell] = cell < fraction * BAR_CELLS - 0.5 ? '#' : '-';
    if (fraction > 0) {
        long rest = lround(fmin(seconds * (1 - fraction) / fraction, 1e8));
        snprintf(left, sizeof left, "%ld:%02ld", rest / 60, rest % 60);
    }
    snprintf(line, sizeof line, "[%s] %ld/%ld %s  %.0f Mpx/s  %s left", bar,
             (long)(by_rows ? progress->rows_done : progress->files_done),
             (long)(by_rows ? progress->rows : progress->files), by_rows ? "rows" : "files",
             (double)progress->texels / 1e6 / seconds, left);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s\033[K", size.ws_col > 1 ? size.ws_col - 1 : (int)sizeof line, line);
    fflush(stderr);
    console.visible = console.was_drawn = true;
}

static void *paint(void *progress)
{
    pthread_mutex_lock(&console.lock);
    while (!console.stop) {
        struct timespec deadline;
        timespec_get(&deadline, TIME_UTC);
        deadline.tv_sec += (deadline.tv_nsec + REDRAW_NANOSECONDS) / 1000000000;
        deadline.tv_nsec = (deadline.tv_nsec + REDRAW_NANOSECONDS) % 1000000000;
        if (pthread_cond_timedwait(&console.stopping, &console.lock, &deadline) != 0 &&
            !console.stop && ((struct tx_progress *)progress)->rows)
            draw(progress);
    }
    pthread_mutex_unlock(&console.lock);
    return NULL;
}

void tx_progress_bar_start(struct tx_progress *progress)
{
    console.stop = console.was_drawn = false;
    console.painting =
        isatty(STDERR_FILENO) && pthread_create(&console.painter, NULL, paint, progress) == 0;
}

bool tx_progress_bar_stop(void)
{
    if (!console.painting)
        return false;
    tx_console_lock();
    console.stop = true;
    pthread_cond_signal(&console.stopping);
    tx_console_unlock();
    pthread_join(console.painter, NULL);
    console.painting = false;
    return console.was_drawn;
}
