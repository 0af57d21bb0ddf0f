/* The options that several commands take. */
#include "base/path.h"
#include "cli/values.h"
#include "cli/words.h"

#include <stdlib.h>
#include <strings.h>

static const struct tx_name type_names[] = {
    [TX_U8] = {tx_type_names[TX_U8], "0 to 255"},
    [TX_U16] = {tx_type_names[TX_U16], "0 to 65535"},
    [TX_U32] = {tx_type_names[TX_U32], "32-bit unsigned"},
    [TX_I8] = {tx_type_names[TX_I8], "8-bit signed"},
    [TX_I16] = {tx_type_names[TX_I16], "16-bit signed"},
    [TX_I32] = {tx_type_names[TX_I32], "32-bit signed"},
    [TX_F16] = {tx_type_names[TX_F16], "half float"},
    [TX_F32] = {tx_type_names[TX_F32], "float"},
    [TX_F64] = {tx_type_names[TX_F64], "double"},
    {0},
};

#define FORMAT_NAME(name, summary) {#name, summary},
static const struct tx_name format_names[] = {TX_FORMATS(FORMAT_NAME){0}};

/* From TX_COMPRESS_NONE on. */
static const struct tx_name compression_names[] = {
    {"none", "uncompressed"},
    {"fast", "Deflate, for speed"},
    {"best", "Deflate, for size"},
    {"deflate", "Deflate, as by default"},
    {"lzw", "LZW, in TIFF"},
    {"zstd", "Zstandard, in TIFF"},
    {0},
};

/* From TX_CHROMA_444 on. */
static const struct tx_name chroma_names[] = {
    {"444", "colour at full resolution"}, {"420", "colour at half the width and height"}, {0}};

/* From TX_PROJECT_MAX on. */
static const struct tx_name projection_names[] = {
    {"max", "the highest value"}, {"mean", "the average"}, {0}};

static const struct tx_name alpha_names[] = {
    [TX_ALPHA_AUTO] = {"auto", "weigh colours by the channel that the file marks as alpha"},
    [TX_ALPHA_IGNORE] = {"ignore", "treat alpha as data"},
    [TX_ALPHA_LAST] = {"last", "the last channel is alpha, though the file does not mark it"},
    {0},
};

static const struct tx_name device_names[] = {
    [TX_DEVICE_AUTO] = {"auto", "the CPU, joined by every GPU when the work is large"},
    [TX_DEVICE_CPU] = {"cpu", "never start CUDA"},
    [TX_DEVICE_GPU] = {"gpu", "the first GPU that works, or gpu:N; an error if there is none"},
    {0},
};

const struct tx_name tx_binding_names[] = {
    [TX_BIND_ARRAY] = {"array", "a cudaArray"},
    [TX_BIND_PITCH] = {"pitch", "pitched memory"},
    [TX_BIND_LINEAR] = {"linear", "linear memory, read with tex1Dfetch"},
    {0},
};

static bool parse_address(const struct tx_argument *argument, struct tx_error *err)
{
    const char *x = argument->text, *comma = strchr(x, ','),
               *y = comma ? comma + 1 + strspn(comma + 1, " ") : x;
    int *modes = argument->field;
    return tx_find_name(tx_address_names, x, strcspn(x, ","), &modes[0], err) &&
           tx_find_name(tx_address_names, y, strlen(y), &modes[1], err);
}

static bool parse_border(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_step *step = tx_current_step(argument->invocation);
    double *values =
        tx_invocation_alloc(argument->invocation, TX_MAX_CHANNELS * sizeof *values, err);
    if (!values)
        return false;
    step->border = values;
    step->border_count = tx_read_numbers(argument->text, values, TX_MAX_CHANNELS);
    return step->border_count > 0 || tx_fail_form(argument, "255, 255,128,0 or nan", err);
}

const struct tx_option_group tx_sampling_options = {
    "Sampling, for this step",
    (const struct tx_option[]){
        {"filter", 'f', "NAME", "how texels are weighed (default cubic; nearest for sample)",
         TX_STEP_FIELD(filter), tx_parse_choice, tx_filter_names},
        {"no-antialias", 0, NULL, "do not widen the filter when shrinking",
         TX_STEP_FIELD(no_antialias), tx_parse_switch, NULL},
        {"address", 'a', "X[,Y]", "what lies outside the image, for both axes or each",
         TX_STEP_FIELD(address), parse_address, tx_address_names},
        {"border", 0, "V[,V...]",
         "the value outside, in stored units (default: missing if the image has nodata or is "
         "georeferenced, white if it is bilevel, else zero)",
         TX_STEP_FIELD(border), parse_border, NULL},
        {"linear", 0, NULL, "filter in linear light, by the sRGB curve", TX_STEP_FIELD(linear),
         tx_parse_switch, NULL},
        {0},
    }};

static bool parse_pages(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_job_spec *spec = argument->field;
    const char *text = argument->text;
    spec->has_pages = tx_take_integer(&text, 0, TX_MAX_PAGES, &spec->first_page);
    spec->last_page = spec->first_page;
    spec->has_page_range = tx_take_word(&text, "-");
    if (spec->has_page_range)
        spec->has_pages &= tx_take_integer(&text, spec->first_page, TX_MAX_PAGES, &spec->last_page);
    return (spec->has_pages && !*text) || tx_fail_form(argument, "0 or 2-5", err);
}

/* For an enum whose 0 is a default that has no name. */
static bool parse_choice_from_one(const struct tx_argument *argument, struct tx_error *err)
{
    bool found = tx_parse_choice(argument, err);
    *(int *)argument->field += found;
    return found;
}

static bool take_bytes(const char **text, uint64_t *bytes)
{
    char *end;
    if (!tx_take_word(text, ":"))
        return true;
    *bytes = strtoull(*text, &end, 10);
    bool taken = end > *text && **text != '-' && *bytes < (uint64_t)1 << 60;
    *text = end;
    return taken;
}

static bool parse_raw(const struct tx_argument *argument, struct tx_error *err)
{
    static const char example[] = "640x480x4:u8 or 14x13x1:f32:64";
    const char *text = argument->text;
    int size[2], channels = 1, type;
    if (!tx_take_extent(&text, size) ||
        (tx_take_word(&text, "x") && !tx_take_integer(&text, 1, INT_MAX, &channels)) ||
        !tx_take_word(&text, ":"))
        return tx_fail_form(argument, example, err);
    size_t length = strcspn(text, ":");
    if (!tx_find_name(type_names, text, length, &type, err) ||
        !tx_check_size(size[0], size[1], channels, err))
        return false;
    text += length;
    struct tx_raw_layout *raw = argument->field;
    *raw = (struct tx_raw_layout){size[0], size[1], channels, (enum tx_type)type, 0, 0, false};
    return (take_bytes(&text, &raw->pitch) && take_bytes(&text, &raw->offset) && !*text) ||
           tx_fail_form(argument, example, err);
}

static bool parse_axes(const struct tx_argument *argument, struct tx_error *err)
{
    const char *text = *(const char **)argument->field = argument->text;
    bool valid = strspn(text, "phwc") == strlen(text) && strchr(text, 'h') && strchr(text, 'w');
    for (const char *axis = text; valid && *axis; axis++)
        valid = !strchr(axis + 1, *axis);
    return valid || tx_fail_usage(err, "expected h, w and perhaps p and c, each once, such as chw");
}

static bool parse_nodata(const struct tx_argument *argument, struct tx_error *err)
{
    return tx_read_numbers(argument->text, argument->field, 1) == 1 ||
           tx_fail_form(argument, "-9999 or nan", err);
}

const struct tx_option_group tx_reading_options = {
    "Reading",
    (const struct tx_option[]){
        {"page", 0, "N[-M]", "read only these pages, counted from 0", TX_SPEC_FIELD(spec),
         parse_pages, NULL},
        {"project", 0, "HOW",
         "reduce the pages to one; only Z, where axes are named, and then --page N picks a result",
         TX_SPEC_FIELD(spec.projection), parse_choice_from_one, projection_names},
        {"raw", 0, "WxHxC:TYPE[:PITCH[:OFFSET]]",
         "read what is in no known format as a memory dump; pitch and offset in bytes",
         TX_SPEC_FIELD(spec.read.raw), parse_raw, NULL},
        {"axes", 0, "AXES", "the axes of a raw or .npy input, from p, h, w and c (default hwc)",
         TX_SPEC_FIELD(spec.read.axes), parse_axes, NULL},
        {"expand", 0, NULL, "turn a palette's indices into colours", TX_SPEC_FIELD(spec.expand),
         tx_parse_switch, NULL},
        {"salvage", 0, NULL, "read what a damaged file still holds, and say what is lost",
         TX_SPEC_FIELD(spec.salvage), tx_parse_switch, NULL},
        {"no-orient", 0, NULL, "leave the image as stored, not upright",
         TX_SPEC_FIELD(spec.request.no_orient), tx_parse_switch, NULL},
        {"nodata", 0, "V", "treat this value as missing", TX_SPEC_FIELD(spec.request.nodata),
         parse_nodata, NULL},
        {"alpha", 0, "HOW", "what alpha means (default auto)", TX_SPEC_FIELD(spec.request.alpha),
         tx_parse_choice, alpha_names},
        {0},
    }};

static bool parse_range(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_range *range = argument->field;
    const char *text = argument->text;
    *range =
        (struct tx_range){strcmp(text, "keep") == 0 ? TX_RANGE_KEEP : TX_RANGE_PERCENTILES, 0, 100};
    if (range->kind == TX_RANGE_KEEP || strcmp(text, "auto") == 0)
        return true;
    bool valid = tx_take_number(&text, &range->low), percent = tx_take_word(&text, "%");
    valid = valid && tx_take_word(&text, ":") && tx_take_number(&text, &range->high) &&
            percent == tx_take_word(&text, "%") && !*text;
    if (!valid || !isfinite(range->high - range->low))
        return tx_fail_form(argument, "0:4095 or 1%:99%", err);
    range->kind = percent ? TX_RANGE_PERCENTILES : TX_RANGE_VALUES;
    if (percent && (range->low < 0 || range->high > 100))
        return tx_fail_usage(err, "percentiles run from 0 to 100");
    return range->low < range->high || (!percent && range->low > range->high) ||
           tx_fail_usage(err, "the window is empty");
}

/* By its name or by any of its extensions. */
static bool find_format(const char *text, size_t length, int *index, struct tx_error *err)
{
    for (*index = 0; tx_formats[*index]; ++*index)
        for (const char *const *extension = tx_formats[*index]->extensions; *extension; extension++)
            if (strlen(*extension) == length && strncasecmp(text, *extension, length) == 0)
                return true;
    return tx_find_name(format_names, text, length, index, err);
}

static bool parse_format(const struct tx_argument *argument, struct tx_error *err)
{
    int index;
    bool found = find_format(argument->text, strlen(argument->text), &index, err);
    *(const struct tx_format **)argument->field = found ? tx_formats[index] : NULL;
    return found;
}

static bool parse_quality(const struct tx_argument *argument, struct tx_error *err)
{
    const char *text = argument->text;
    return (tx_take_integer(&text, 1, 100, argument->field) && !*text) ||
           tx_fail_usage(err, "expected a whole number from 1 to 100");
}

static bool parse_tile(const struct tx_argument *argument, struct tx_error *err)
{
    const char *text = argument->text;
    int *tile = argument->field;
    return (tx_take_integer(&text, 16, 8192, tile) && !*text && *tile % 16 == 0) ||
           tx_fail_usage(err, "expected a multiple of 16, up to 8192, such as 256");
}

const struct tx_option_group tx_writing_options = {
    "Writing",
    (const struct tx_option[]){
        {"output", 'o', "PATH", "a file, a folder, or - for standard output",
         TX_PROCESS_FIELD(batch.output), tx_parse_path, NULL},
        {"type", 't', "TYPE", "the output's sample type (default: the input's)",
         TX_SPEC_FIELD(spec.request.type), tx_parse_choice, type_names},
        {"range", 0, "LO:HI|P%:Q%|auto|keep",
         "map this window onto the output's full scale; auto is minimum to maximum, and keep "
         "leaves the numbers as they are",
         TX_SPEC_FIELD(spec.request.range), parse_range, NULL},
        {"shared-range", 0, NULL, "find one window for all the inputs",
         TX_SPEC_FIELD(batch.shared_range), tx_parse_switch, NULL},
        {"clip", 0, NULL, "accept the loss of values that the output cannot hold",
         TX_SPEC_FIELD(spec.request.clip), tx_parse_switch, NULL},
        {"colormap", 0, "NAME",
         "show one channel in colour; missing samples are grey, and masked in a TIFF",
         TX_SPEC_FIELD(spec.request.colormap), tx_parse_choice, tx_colormap_names},
        {"stack", 0, NULL, "make the inputs the pages of one output", TX_SPEC_FIELD(batch.stack),
         tx_parse_switch, NULL},
        {"samples-only", 0, NULL,
         "stack rasters even if they lie in different places or scale their values differently",
         TX_SPEC_FIELD(spec.samples_only), tx_parse_switch, NULL},
        {"strip", 0, NULL,
         "drop metadata, but for profile, resolution, georeferencing, nodata and axes",
         TX_SPEC_FIELD(spec.strip), tx_parse_switch, NULL},
        {"format", 0, "NAME", "default: by the output's extension, else the input's",
         TX_SPEC_FIELD(spec.format), parse_format, format_names},
        {"compress", 0, "HOW",
         "default: none from an uncompressed TIFF to TIFF, G4 for a bilevel one, else deflate",
         TX_SPEC_FIELD(spec.compression), parse_choice_from_one, compression_names},
        {"quality", 0, "N", "1 to 100: for JPEG (default 90), or to make WebP lossy",
         TX_SPEC_FIELD(spec.lossy.quality), parse_quality, NULL},
        {"chroma", 0, "HOW", "for JPEG (default 444 from quality 90 up, else 420)",
         TX_SPEC_FIELD(spec.lossy.chroma), parse_choice_from_one, chroma_names},
        {"progressive", 0, NULL, "write a progressive JPEG", TX_SPEC_FIELD(spec.lossy.progressive),
         tx_parse_switch, NULL},
        {"tile", 0, "N", "write TIFF in tiles of N by N texels", TX_SPEC_FIELD(spec.tile),
         parse_tile, NULL},
        {"pyramid", 0, NULL, "add overviews to a tiled TIFF", TX_SPEC_FIELD(spec.pyramid),
         tx_parse_switch, NULL},
        {0},
    }};

static bool parse_shard(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_batch_options *batch = argument->field;
    const char *text = argument->text;
    if (!tx_take_integer(&text, 0, INT_MAX, &batch->shard) || !tx_take_word(&text, "/") ||
        !tx_take_integer(&text, 1, INT_MAX, &batch->shard_count) || *text)
        return tx_fail_form(argument, "0/4", err);
    return batch->shard < batch->shard_count ||
           tx_fail_usage(err, "shards count from 0, so the last is %d/%d", batch->shard_count - 1,
                         batch->shard_count);
}

static bool parse_only(const struct tx_argument *argument, struct tx_error *err)
{
    for (const char *text = argument->text;; text++) {
        int index;
        text += strspn(text, " ");
        if (!find_format(text, strcspn(text, ","), &index, err))
            return false;
        *(unsigned *)argument->field |= 1U << index;
        if (!*(text += strcspn(text, ",")))
            return true;
    }
}

const struct tx_option_group tx_batch_options = {
    "Batches",
    (const struct tx_option[]){
        {"name", 0, "TEMPLATE", "name outputs from {stem} and {page}, as in '{stem}_half.png'",
         TX_PROCESS_FIELD(batch.name), tx_parse_path, NULL},
        {"only", 0, "FORMAT[,FORMAT...]", "take only files of these formats from a folder",
         TX_PROCESS_FIELD(batch.only), parse_only, format_names},
        {"files-from", 0, "FILE", "read more inputs from a list, one a line; - is standard input",
         TX_PROCESS_FIELD(batch.files_from), tx_parse_path, NULL},
        {"null", '0', NULL, "the list's names end with NUL, as from find -print0",
         TX_PROCESS_FIELD(batch.null_separated), tx_parse_switch, NULL},
        {"overwrite", 0, NULL,
         "let a batch replace outputs that exist, as one named output always does",
         TX_PROCESS_FIELD(batch.overwrite), tx_parse_switch, NULL},
        {"resume", 0, NULL, "redo only what is missing or out of date",
         TX_PROCESS_FIELD(batch.resume), tx_parse_switch, NULL},
        {"in-place", 0, NULL, "let outputs replace their inputs; -o may then be left out",
         TX_PROCESS_FIELD(batch.in_place), tx_parse_switch, NULL},
        {"shard", 0, "K/N", "do share K of N, counted from 0", TX_PROCESS_FIELD(batch), parse_shard,
         NULL},
        {"dry-run", 'n', NULL, "check and list the work, but do none of it",
         TX_PROCESS_FIELD(batch.dry_run), tx_parse_switch, NULL},
        {0},
    }};

static bool parse_device(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_settings *settings = argument->field;
    const char *text = argument->text;
    settings->gpu = TX_ANY_GPU;
    settings->device = TX_DEVICE_GPU;
    if (tx_take_word(&text, "gpu:"))
        return (tx_take_integer(&text, 0, INT_MAX, &settings->gpu) && !*text) ||
               tx_fail_form(argument, "gpu:1", err);
    return tx_find_name(device_names, text, strlen(text), (int *)&settings->device, err);
}

static bool parse_threads(const struct tx_argument *argument, struct tx_error *err)
{
    const char *text = argument->text;
    return (tx_take_integer(&text, 1, TX_MAX_THREADS, argument->field) && !*text) ||
           tx_fail_usage(err, "expected a number of threads from 1 to %d", TX_MAX_THREADS);
}

static bool parse_folder(const struct tx_argument *argument, struct tx_error *err)
{
    return tx_parse_path(argument, err) &&
           (tx_is_folder(argument->text) || tx_fail_usage(err, "there is no such folder"));
}

const struct tx_option_group tx_device_options = {
    "Where it runs; none of these changes a sample",
    (const struct tx_option[]){
        {"device", 'd', "DEVICE", "default auto", TX_PROCESS_FIELD(settings), parse_device,
         device_names},
        {"bind", 0, "HOW", "what a GPU's textures read (default array)",
         TX_PROCESS_FIELD(settings.binding), tx_parse_choice, tx_binding_names},
        {"jobs", 'j', "N", "threads (default: the cores that the process may use)",
         TX_PROCESS_FIELD(settings.threads), parse_threads, NULL},
        {"memory", 0, "SIZE",
         "the budget, beyond which data spills to disk (default: half of what the process may use)",
         TX_PROCESS_FIELD(settings.memory), tx_parse_size, NULL},
        {"temp", 0, "DIR", "where data spills (default: beside the output)",
         TX_PROCESS_FIELD(settings.temp), parse_folder, NULL},
        {0},
    }};

const struct tx_option_group tx_reporting_options = {
    "Reporting",
    (const struct tx_option[]){
        {"json", 0, NULL, "print one JSON object a line", TX_PROCESS_FIELD(json), tx_parse_switch,
         NULL},
        {"quiet", 'q', NULL, "no notices and no progress", TX_PROCESS_FIELD(quiet), tx_parse_switch,
         NULL},
        {"verbose", 'v', NULL, "tell the device, binding, texture format and time of each stage",
         TX_PROCESS_FIELD(verbose), tx_parse_switch, NULL},
        {"help", 'h', NULL, "show this help", TX_PROCESS_FIELD(help), tx_parse_switch, NULL},
        {0},
    }};
