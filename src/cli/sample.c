#include "base/context.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/points_file.h"
#include "cli/values.h"
#include "job/maps.h"
#include "job/sampling.h"
#include "meta/core/metadata.h"

static bool parse_at(const struct tx_argument *argument, struct tx_error *err)
{
    double point[2];
    if (tx_read_numbers(argument->text, point, 2) != 2)
        return tx_fail_form(argument, "0.5,0.5", err);
    return tx_points_add(argument->field, point[0], point[1], err);
}

static bool parse_region(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_rect rect;
    if (!tx_read_rect(argument->text, &rect))
        return tx_fail_form(argument, "4x4+10+20", err);
    if (tx_area(rect) > TX_MAX_POINTS)
        return tx_fail_usage(err, "past the limit of 100,000,000 points; copy --crop takes more");
    for (int y = 0; y < rect.height; y++)
        for (int x = 0; x < rect.width; x++)
            if (!tx_points_add(argument->field, rect.x + 0.5 + x, rect.y + 0.5 + y, err))
                return false;
    return true;
}

static bool check(struct tx_invocation *invocation, struct tx_error *err)
{
    const struct tx_step *step = tx_current_step(invocation);
    if (invocation->points_file &&
        !tx_read_points(invocation->points_file, &invocation->points, err))
        return false;
    if (!invocation->points.count && !invocation->points_file)
        return tx_fail_usage(err, "sample needs points: --at, --points or --region");
    if (tx_was_given(invocation, 0, "region") && invocation->normalized)
        return tx_fail_usage(err, "--region counts texels, so it cannot be --normalized");
    for (int a = 0; a < 2 && tx_filter_is_hardware(step->filter); a++)
        if (step->address[a] == TX_MIRROR101 || step->address[a] == TX_SKIP)
            return tx_fail_usage(err, "the texture unit has no address mode %s",
                                 tx_address_names[step->address[a]].name);
    return !step->linear || !tx_filter_is_hardware(step->filter) ||
           tx_fail_usage(err, "the hw- filters cannot be used with --linear");
}

static void print_values(const struct tx_sampling *sampling, const double *values)
{
    char text[TX_NUMBER_SIZE];
    for (int c = 0; c < sampling->bands; c++)
        printf("%s%s", c ? " " : "", tx_format_number(text, values[c], sampling->single));
    putchar('\n');
}

static void print_tap(const struct tx_sampling *sampling, size_t index)
{
    const struct tx_tap *tap = &sampling->taps[index];
    printf("  texel %d,%d", tap->x, tap->y);
    if (tap->column == TX_OUTSIDE || tap->row == TX_OUTSIDE)
        printf(" (border)");
    else if (tap->column != tap->x || tap->row != tap->y)
        printf(" (is %d,%d)", tap->column, tap->row);
    if (tap->missing)
        printf(" (missing)");
    printf("  weight %.9g  value ", tap->weight);
    print_values(sampling, sampling->tap_values + index * sampling->bands);
}

static json_t *describe_values(const struct tx_sampling *sampling, const double *values)
{
    json_t *list = json_array();
    for (int c = 0; c < sampling->bands; c++)
        json_array_append_new(list, tx_json_number(values[c]));
    return list;
}

static json_t *describe_tap(const struct tx_sampling *sampling, size_t index)
{
    const struct tx_tap *tap = &sampling->taps[index];
    bool inside = tap->column != TX_OUTSIDE && tap->row != TX_OUTSIDE;
    return json_pack("{s:i, s:i, s:o?, s:b, s:o, s:o}", "x", tap->x, "y", tap->y, "texel",
                     inside ? json_pack("[ii]", tap->column, tap->row) : NULL, "missing",
                     tap->missing, "weight", tx_json_number(tap->weight), "values",
                     describe_values(sampling, sampling->tap_values + index * sampling->bands));
}

static void print_points(const struct tx_invocation *invocation, const struct tx_sampling *sampling)
{
    for (size_t p = 0, tap = 0; p < invocation->points.count && !tx_interruption(); p++) {
        const double *xy = invocation->points.xy + 2 * p,
                     *values = sampling->values + p * sampling->bands;
        char x[TX_NUMBER_SIZE], y[TX_NUMBER_SIZE];
        json_t *taps = invocation->json && invocation->explain ? json_array() : NULL;
        if (invocation->explain && !invocation->json)
            printf("at %s,%s: ", tx_format_number(x, xy[0], false),
                   tx_format_number(y, xy[1], false));
        if (!invocation->json)
            print_values(sampling, values);
        for (; tap < sampling->tap_count && sampling->taps[tap].point == p; tap++) {
            if (taps)
                json_array_append_new(taps, describe_tap(sampling, tap));
            else
                print_tap(sampling, tap);
        }
        if (invocation->json)
            tx_print_json(json_pack("{s:o, s:o, s:o, s:o*}", "x", tx_json_number(xy[0]), "y",
                                    tx_json_number(xy[1]), "values",
                                    describe_values(sampling, values), "taps", taps));
    }
}

static void name_quirks(struct tx_invocation *invocation)
{
    const struct tx_step *step = tx_current_step(invocation);
    if (!tx_filter_is_hardware(step->filter))
        return;
    if (!invocation->normalized &&
        (tx_address_period(step->address[0], 2) || tx_address_period(step->address[1], 2)))
        tx_notice(NULL, "without --normalized the texture unit takes wrap and mirror for clamp, "
                        "and CUDA reports no error");
    if (invocation->explain)
        tx_notice(
            NULL,
            "the texture unit gives floats as they are and integers as fractions of full scale%s%s",
            step->filter == TX_HW_LINEAR ? ", and rounds points and weights to 256ths" : "",
            invocation->normalized
                ? "; it rounds a normalized coordinate down, to 21 fraction bits or a few more"
                : "");
}

/* Far outside a map, a point is in the map's coordinates, unless -a says what lies there. */
static bool check_units(const struct tx_invocation *invocation, struct tx_sequence *sequence,
                        struct tx_error *err)
{
    enum { MARGIN = 8 };
    struct tx_request before = invocation->spec.request;
    if (tx_was_given(invocation, before.step_count--, "address"))
        return true;
    struct tx_planned_page planned = {0};
    bool ok = tx_sequence_open_page(sequence, 0, &before, (struct tx_treatment){0}, &planned, err);
    bool is_map = ok && tx_metadata_is_georeferenced(planned.plan.source.metadata);
    double size[2] = {planned.plan.image.width, planned.plan.image.height};
    tx_planned_page_close(&planned);
    for (size_t i = 0; is_map && i < 2 * invocation->points.count; i++) {
        const double *xy = invocation->points.xy;
        double texels = xy[i] * (invocation->normalized ? size[i % 2] : 1);
        if (texels < -MARGIN || texels > size[i % 2] + MARGIN)
            return tx_fail_usage(
                err,
                "%.10g,%.10g is far outside its %.0fx%.0f texels; sample takes texels, not map "
                "coordinates, and -a says what lies outside",
                xy[i - i % 2], xy[i | 1], size[0], size[1]);
    }
    return ok;
}

static enum tx_exit run(struct tx_invocation *invocation, struct tx_worker *worker)
{
    if (invocation->batch.input_count != 1) {
        tx_say(NULL, "sample needs one input");
        return TX_EXIT_USAGE;
    }
    struct tx_maps maps = {0};
    struct tx_sequence sequence = {0};
    struct tx_sampling sampling = {0};
    struct tx_error err;
    bool started =
        tx_maps_load(&maps, invocation->batch.map_paths, &invocation->spec.request, worker, &err);
    bool ok = started &&
              tx_sequence_open_file(&sequence, invocation->batch.inputs, &invocation->spec,
                                    worker->settings, &err) &&
              tx_check_read_options(&invocation->spec.read,
                                    tx_format_takes(sequence.file->reader->format), &err) &&
              check_units(invocation, &sequence, &err) &&
              (!invocation->points.count ||
               tx_sample(&sequence, &invocation->points, invocation->normalized,
                         invocation->explain, worker, &sampling, &err));
    if (ok) {
        name_quirks(invocation);
        print_points(invocation, &sampling);
    } else {
        tx_name_file(&err, invocation->batch.inputs[0]);
        tx_say_error(&err);
    }
    tx_sampling_free(&sampling);
    tx_sequence_close(&sequence);
    tx_maps_free(&maps);
    return ok ? TX_EXIT_OK : started && !err.usage ? TX_EXIT_FAILED : TX_EXIT_USAGE;
}

static const struct tx_option_group own_options = {
    "Options", (const struct tx_option[]){
                   {"at", 0, "X,Y", "a point; may be given many times", TX_PROCESS_FIELD(points),
                    parse_at, NULL},
                   {"points", 0, "FILE",
                    "points, one a line as X,Y or X Y, with # for comments; - is standard input",
                    TX_PROCESS_FIELD(points_file), tx_parse_path, NULL},
                   {"region", 0, "WxH+X+Y", "the centre of each texel of a rectangle, row by row",
                    TX_PROCESS_FIELD(points), parse_region, NULL},
                   {"normalized", 0, NULL, "0 to 1 spans the image", TX_PROCESS_FIELD(normalized),
                    tx_parse_switch, NULL},
                   {"explain", 0, NULL,
                    "list the texels and weights that made each value; missing texels leave their "
                    "weight to the rest",
                    TX_PROCESS_FIELD(explain), tx_parse_switch, NULL},
                   {0},
               }};

const struct tx_command tx_sample_command = {
    .name = "sample",
    .operands = "POINTS INPUT",
    .summary = "print the values at some points, and how they came about",
    .description = "Prints one line for each point, in digits that read back exactly. The centre "
                   "of the first texel is 0.5,0.5. With hw-point and hw-linear it prints what "
                   "tex2D<float> returns, on any machine. The default address mode is clamp.",
    .examples =
        {
            {"sample --at 10.5,20.5 photo.png", "print one texel"},
            {"sample --region 4x2+0+0 --raw 14x13x1:f32:64 dump.bin",
             "dump the corner of an array"},
            {"sample -f hw-linear -a wrap --normalized --explain --at 0.01,0.5 tile.png",
             "see what a GPU would return"},
        },
    .groups = {&own_options, &tx_sampling_options, &tx_reading_options, &tx_device_options,
               &tx_reporting_options},
    .step = &(const struct tx_step){.kind = TX_STEP_WARP, .filter = TX_NEAREST},
    .ends_chain = true,
    .check = check,
    .run = run,
};
