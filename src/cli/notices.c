#include "cli/notices.h"

#include "base/context.h"
#include "base/text.h"
#include "cli/console.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

/* The JSON objects serve as hash tables that keep their order. Their keys are any bytes. */
static struct {
    pthread_mutex_t lock;
    bool quiet;
    json_t *texts;  /* for each file, the set of its texts */
    json_t *kinds;  /* for each kind, the file that was named */
    json_t *others; /* the set of files with a notice that another was named for */
} notices = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The text without its numbers, nor the plurals that they cause. */
static void find_kind(const char *text, char kind[TX_NOTICE_SIZE])
{
    for (const char *at = text; *at; at++) {
        if (isdigit((unsigned char)*at))
            at += strspn(at, "0123456789.e+-") - 1;
        else if (*at != '-' && (*at != 's' || isalpha((unsigned char)at[1])))
            *kind++ = *at;
    }
    *kind = '\0';
}

static void keep(const char *path, const char *text)
{
    if (!json_object_get(notices.texts, path))
        json_object_set_new_nocheck(notices.texts, path, json_object());
    json_object_set_new_nocheck(json_object_get(notices.texts, path), text, json_true());
}

static bool is_first_of_kind(const char *path, const char *text)
{
    char kind[TX_NOTICE_SIZE];
    find_kind(text, kind);
    const char *named = json_string_value(json_object_get(notices.kinds, kind));
    if (!named)
        json_object_set_new_nocheck(notices.kinds, kind, json_string_nocheck(path));
    else if (strcmp(named, path) != 0)
        json_object_set_new_nocheck(notices.others, path, json_true());
    return !named;
}

static void hear(struct tx_context *, const char *path, const char *text)
{
    path = path ? path : "";
    pthread_mutex_lock(&notices.lock);
    keep(path, text);
    bool shown = is_first_of_kind(path, text) && !notices.quiet;
    pthread_mutex_unlock(&notices.lock);
    if (shown)
        tx_say(path, "%s", text);
}

static void forget(void)
{
    json_decref(notices.texts);
    json_decref(notices.kinds);
    json_decref(notices.others);
    notices.texts = notices.kinds = notices.others = NULL;
}

void tx_notices_begin(bool quiet)
{
    tx_context()->notice = hear;
    pthread_mutex_lock(&notices.lock);
    forget();
    notices.quiet = quiet;
    notices.texts = json_object();
    notices.kinds = json_object();
    notices.others = json_object();
    pthread_mutex_unlock(&notices.lock);
}

void tx_notices_end(void)
{
    pthread_mutex_lock(&notices.lock);
    size_t others = notices.quiet ? 0 : json_object_size(notices.others);
    forget();
    pthread_mutex_unlock(&notices.lock);
    if (others)
        tx_say(NULL, "%zu other file%s had such a notice too; --json lists those of each file",
               others, others == 1 ? "" : "s");
}

json_t *tx_notices_of(const char *path)
{
    json_t *list = json_array(), *member;
    const char *text;
    pthread_mutex_lock(&notices.lock);
    json_t *texts = json_object_get(notices.texts, strcmp(path, "-") ? path : "standard input");
    json_object_foreach(texts, text, member) json_array_append_new(list, tx_json_text(text));
    pthread_mutex_unlock(&notices.lock);
    return list;
}
