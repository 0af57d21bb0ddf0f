#include "batch/naming.h"

#include "base/path.h"
#include "input/file.h"

#include <stdio.h>
#include <stdlib.h>

struct naming {
    struct tx_items *items;
    const char *folder, *template;
    const struct tx_job_spec *spec;
};

bool tx_check_name_template(const char *template, struct tx_error *err)
{
    for (const char *brace = strchr(template, '{'); brace; brace = strchr(brace + 1, '{'))
        if (strncmp(brace, "{stem}", 6) != 0 && strncmp(brace, "{page}", 6) != 0)
            return tx_fail_usage(err, "--name knows only {stem} and {page}, not '%s'", brace);
    if (!*tx_path_name(template) || *template == '/' || strncmp(template, "../", 3) == 0 ||
        strstr(template, "/../"))
        return tx_fail_usage(err, "--name '%s' must name a file inside the output folder",
                             template);
    return true;
}

/* --format, else the output's extension, else the input's content. */
static const struct tx_format *output_format(const struct naming *naming,
                                             const struct tx_item *item)
{
    const struct tx_format *named = naming->template ? tx_format_of_name(naming->template) : NULL;
    if (!named && !tx_is_dump(tx_format_of_name(item->input)))
        named = tx_format_of_name(item->input);
    return naming->spec->format ? naming->spec->format : named ? named : item->format;
}

static bool numbers_pages(const struct naming *naming)
{
    return naming->template && strstr(naming->template, "{page}");
}

/* Only a file that may be split is opened. If that fails, so will its turn, with the cause. */
static void count_output_pages(struct tx_worker *worker, void *context, size_t index)
{
    const struct naming *naming = context;
    struct tx_item *item = &naming->items->items[index];
    struct tx_file *file;
    struct tx_error err;
    if (item->state != TX_ITEM_PENDING || !item->format || !item->format->holds.pages ||
        (output_format(naming, item)->holds.pages && !numbers_pages(naming)) ||
        !tx_file_open(item->input, item->bare_input, naming->spec, worker->settings->temp, &file,
                      &err))
        return;
    item->output_pages = tx_file_output_pages(file) > 1 ? tx_file_output_pages(file) : 0;
    tx_file_release(file);
}

/* The output's extension, and in `*length` how much of the template comes before it. */
static const char *output_extension(const struct naming *naming, const struct tx_item *item,
                                    const char *template, size_t *length)
{
    const char *own = tx_path_extension(template);
    *length = strlen(template);
    if (tx_format_of_name(own)) {
        *length = (size_t)(own - template);
        return own;
    }
    const struct tx_format *format = naming->spec->format;
    return !format || format == tx_format_of_name(item->relative)
               ? tx_path_extension(item->relative)
               : NULL;
}

static void write_name(FILE *name, const struct naming *naming, const struct tx_item *item)
{
    const char *file = tx_path_name(item->relative),
               *template = naming->template ? naming->template : "{stem}";
    size_t length;
    const char *extension = output_extension(naming, item, template, &length);
    int first_page = naming->spec->projection ? 0 : naming->spec->first_page;
    for (const char *at = template; at < template + length;
         at += *at == '{' ? strlen("{stem}") : 1) {
        if (*at != '{')
            fputc(*at, name);
        else if (at[1] == 's')
            fprintf(name, "%.*s", (int)(tx_path_extension(file) - file), file);
        else
            fprintf(name, "%d", first_page + item->output_page);
    }
    if (item->output_pages && !numbers_pages(naming))
        fprintf(name, "_%0*d", snprintf(NULL, 0, "%d", first_page + item->output_pages - 1),
                first_page + item->output_page);
    if (extension)
        fputs(extension, name);
    else
        fprintf(name, ".%s", naming->spec->format->extensions[0]);
}

static bool name_output(const struct naming *naming, struct tx_item *item, struct tx_error *err)
{
    size_t size;
    FILE *name = open_memstream(&item->output, &size);
    if (!name)
        return tx_fail_memory(err);
    fprintf(name, "%s%s%.*s", naming->folder, *tx_path_name(naming->folder) ? "/" : "",
            (int)(tx_path_name(item->relative) - item->relative), item->relative);
    write_name(name, naming, item);
    item->format = output_format(naming, item);
    return fclose(name) == 0 || tx_fail_memory(err);
}

static bool add_outputs(const struct naming *naming, const struct tx_item *input,
                        struct tx_items *outputs, struct tx_error *err)
{
    for (int output_page = 0; output_page < TX_MAX(input->output_pages, 1); output_page++) {
        struct tx_item item = *input;
        item.output_page = output_page;
        item.input = strdup(input->input);
        item.relative = item.input ? item.input + (input->relative - input->input) : NULL;
        item.error = input->error ? strdup(input->error) : NULL;
        if (!tx_items_add(outputs, item, err) ||
            (item.state == TX_ITEM_PENDING &&
             !name_output(naming, &outputs->items[outputs->count - 1], err)))
            return false;
    }
    return true;
}

bool tx_name_outputs(struct tx_items *items, const char *folder,
                     const struct tx_batch_options *options, const struct tx_job_spec *spec,
                     struct tx_worker *worker, struct tx_error *err)
{
    struct naming naming = {items, folder, options->name, spec};
    tx_parallel_for(worker, items->count, count_output_pages, &naming);
    struct tx_items outputs = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < items->count; i++)
        ok = add_outputs(&naming, &items->items[i], &outputs, err);
    tx_items_free(items);
    *items = outputs;
    return ok;
}
