#include "base/context.h"
#include "base/text.h"
#include "batch/gather.h"
#include "batch/inspect.h"
#include "cli/console.h"
#include "cli/notices.h"
#include "cli/values.h"
#include "job/describe.h"

/* Longer texts are cut short for people; --json has them whole. */
enum { LONGEST_TEXT = 160 };

static void print_value(const json_t *value)
{
    const char *key, *separator = "";
    const json_t *member;
    size_t index;
    char text[LONGEST_TEXT];
    if (json_is_string(value)) {
        int length = snprintf(text, sizeof text, "%s", json_string_value(value));
        tx_put_text(stdout, text);
        fputs(length < LONGEST_TEXT ? "" : "...", stdout);
    } else if (json_is_number(value)) {
        printf("%.10g", json_number_value(value));
    } else if (!json_is_array(value) && !json_is_object(value)) {
        fputs(json_is_null(value) ? "-" : json_is_true(value) ? "yes" : "no", stdout);
    }
    json_array_foreach(value, index, member)
    {
        fputs(index ? json_is_object(member) ? "; " : ", " : "", stdout);
        print_value(member);
    }
    json_object_foreach((json_t *)value, key, member)
    {
        fputs(separator, stdout);
        tx_put_text(stdout, key);
        putchar(' ');
        print_value(member);
        separator = ", ";
    }
}

static void print_stats(const json_t *stats)
{
    const char *key;
    const json_t *channel, *value;
    size_t index;
    printf("  channel");
    json_object_foreach(json_array_get(stats, 0), key, value) printf(" %11s", key);
    json_array_foreach(stats, index, channel)
    {
        printf("\n  %7zu", index);
        json_object_foreach((json_t *)channel, key, value)
        {
            if (json_is_integer(value))
                printf(" %11lld", json_integer_value(value));
            else
                printf(" %11.6g", json_is_real(value) ? json_real_value(value) : NAN);
        }
    }
    putchar('\n');
}

/* One line with what everyone asks, then a line for each further member. */
static void print_description(const char *path, json_t *object)
{
    static const char *const headline[] = {"input", "status", "error",  "format",      "bytes",
                                           "pages", "width",  "height", "channels",    "type",
                                           "bits",  "colour", "alpha",  "compression", "stats"};
    const char *format = "", *type = "", *colour = "", *alpha = "", *compression = "", *key;
    int pages = 0, width = 0, height = 0, channels = 0, bits = 0;
    json_t *value;
    json_auto_t *stats = json_incref(json_object_get(object, "stats"));
    json_unpack(object, "{s:s, s:s, s:s, s:s, s:s, s:i, s:i, s:i, s:i, s:i}", "format", &format,
                "type", &type, "colour", &colour, "alpha", &alpha, "compression", &compression,
                "pages", &pages, "width", &width, "height", &height, "channels", &channels, "bits",
                &bits);
    tx_put_text(stdout, path);
    printf(": %s, %dx%d, %d channel%s of %s, %d-bit %s", format, width, height, channels,
           channels == 1 ? "" : "s", type, bits, colour);
    if (strcmp(alpha, "none") != 0)
        printf(" with %s alpha", alpha);
    if (pages > 1)
        printf(", %d pages", pages);
    printf(", %s\n", strcmp(compression, "none") == 0 ? "uncompressed" : compression);

    for (size_t i = 0; i < TX_COUNT(headline); i++)
        json_object_del(object, headline[i]);
    json_object_foreach(object, key, value)
    {
        fputs("  ", stdout);
        tx_put_text(stdout, key);
        fputs(": ", stdout);
        print_value(value);
        putchar('\n');
    }
    if (stats)
        print_stats(stats);
}

static bool describe(const struct tx_invocation *invocation, const struct tx_item *item,
                     struct tx_worker *worker)
{
    struct tx_sequence sequence = {0};
    struct tx_error err;
    json_auto_t *object =
        json_pack("{s:o, s:s, s:n}", "input", tx_json_text(item->input), "status", "ok", "error");
    bool ok = item->error ? tx_fail(&err, "%s", item->error)
                          : tx_sequence_open_file(&sequence, (const char *const *)&item->input,
                                                  &invocation->spec, worker->settings, &err) &&
                                tx_describe_file(&sequence, object, &err) &&
                                (!invocation->stats ||
                                 tx_describe_samples(&sequence, worker, object, &err));
    tx_sequence_close(&sequence);
    if (!ok) {
        tx_name_file(&err, item->input);
        tx_say_error(&err);
        json_decref(object);
        object = json_pack("{s:o, s:s, s:o}", "input", tx_json_text(item->input), "status",
                           "failed", "error", tx_json_text(err.cause));
    }
    if (invocation->json) {
        json_object_set_new(object, "notices", tx_notices_of(item->input));
        tx_print_json(json_incref(object));
    } else if (ok) {
        print_description(item->input, object);
    }
    return ok;
}

static enum tx_exit run(struct tx_invocation *invocation, struct tx_worker *worker)
{
    struct tx_items items = {0};
    struct tx_error err;
    enum tx_exit status = TX_EXIT_OK;
    bool gathered = tx_gather(&invocation->batch, NULL, &items, &err);
    tx_inspect(&items, &invocation->spec, 0, worker);
    if (gathered &&
        (tx_check_for_images(&items, &err) || tx_blame(&err, invocation->batch.inputs[0])) &&
        tx_check_read_options(&invocation->spec.read, tx_formats_among(&items), &err)) {
        for (size_t i = 0; i < items.count && !tx_interruption(); i++)
            if (items.items[i].state != TX_ITEM_NO_IMAGE &&
                !describe(invocation, &items.items[i], worker))
                status = TX_EXIT_FAILED;
    } else {
        tx_say_error(&err);
        status = TX_EXIT_USAGE;
    }
    tx_items_free(&items);
    return status;
}

static bool check(struct tx_invocation *invocation, struct tx_error *err)
{
    return invocation->batch.input_count ||
           tx_fail_usage(err, "info needs an input; see texel info --help");
}

static const struct tx_option_group own_options = {
    "Options", (const struct tx_option[]){
                   {"stats", 0, NULL,
                    "also read the samples: minimum, maximum, mean, percentiles and missing "
                    "samples of each channel, over all pages",
                    TX_PROCESS_FIELD(stats), tx_parse_switch, NULL},
                   {0},
               }};

const struct tx_command tx_info_command = {
    .name = "info",
    .operands = "INPUT...",
    .summary = "tell what a file is",
    .description =
        "Prints size, type, pages, encoding and metadata. The size is that of the upright image.",
    .examples = {{"info scan.tif", "describe a file"},
                 {"info --stats --json frames/", "measure every image in a tree"}},
    .groups = {&own_options, &tx_reading_options, &tx_device_options, &tx_reporting_options},
    .check = check,
    .run = run,
};
