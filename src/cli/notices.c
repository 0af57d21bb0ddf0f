#include "cli/notices.h"

#include "base/context.h"
#include "base/text.h"
#include "cli/console.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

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
    struct tx_voice *voice = tx_voice();
    if (!json_object_get(voice->texts, path))
        json_object_set_new_nocheck(voice->texts, path, json_object());
    json_object_set_new_nocheck(json_object_get(voice->texts, path), text, json_true());
}

static bool is_first_of_kind(const char *path, const char *text)
{
    struct tx_voice *voice = tx_voice();
    char kind[TX_NOTICE_SIZE];
    find_kind(text, kind);
    const char *named = json_string_value(json_object_get(voice->kinds, kind));
    if (!named)
        json_object_set_new_nocheck(voice->kinds, kind, json_string_nocheck(path));
    else if (strcmp(named, path) != 0)
        json_object_set_new_nocheck(voice->others, path, json_true());
    return !named;
}

static void hear(struct tx_context *, const char *path, const char *text)
{
    struct tx_voice *voice = tx_voice();
    path = path ? path : "";
    pthread_mutex_lock(&lock);
    keep(path, text);
    bool shown = is_first_of_kind(path, text) && !voice->quiet;
    pthread_mutex_unlock(&lock);
    if (shown)
        tx_say(path, "%s", text);
}

static void forget(void)
{
    struct tx_voice *voice = tx_voice();
    json_decref(voice->texts);
    json_decref(voice->kinds);
    json_decref(voice->others);
    voice->texts = voice->kinds = voice->others = NULL;
}

void tx_notices_begin(bool quiet)
{
    struct tx_voice *voice = tx_voice();
    tx_context()->notice = hear;
    pthread_mutex_lock(&lock);
    forget();
    voice->quiet = quiet;
    voice->texts = json_object();
    voice->kinds = json_object();
    voice->others = json_object();
    pthread_mutex_unlock(&lock);
}

void tx_notices_end(void)
{
    struct tx_voice *voice = tx_voice();
    pthread_mutex_lock(&lock);
    size_t others = voice->quiet ? 0 : json_object_size(voice->others);
    forget();
    pthread_mutex_unlock(&lock);
    if (others)
        tx_say(NULL, "%zu other file%s had such a notice too; --json lists those of each file",
               others, others == 1 ? "" : "s");
}

json_t *tx_notices_of(const char *path)
{
    struct tx_voice *voice = tx_voice();
    json_t *list = json_array(), *member;
    const char *text;
    pthread_mutex_lock(&lock);
    json_t *texts = json_object_get(voice->texts, strcmp(path, "-") ? path : "standard input");
    json_object_foreach(texts, text, member) json_array_append_new(list, tx_json_text(text));
    pthread_mutex_unlock(&lock);
    return list;
}
