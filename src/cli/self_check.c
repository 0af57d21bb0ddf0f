#include "cli/self_check.h"

#include "cli/invocation.h"
#include "device/cpu.h"
#include "device/decoder_check.h"
#include "device/texture_unit.h"
#include "plan/output.h"
#include "program/map.h"

#include <stdio.h>

enum { WIDTH = 75, HEIGHT = 44, MAX_BANDS = 6, MAP_WIDTH = 33, MAP_HEIGHT = 21, PROBES = 600 };

/* Each runs with every filter, while the address modes and the kind of image rotate. */
static const char *const sampling_commands[] = {
    "resize -s 31x17 --fit stretch",
    "resize -s 99x57 --fit stretch",
    "resize -s 37x90 --fit stretch",
    "copy --crop 20x12+50+3 + resize -s 400%",
    "resize -s 25%",
    "resize -s 2x1 --fit stretch",
    "warp --rotate 30",
    "warp --rotate 7 -s 90x30",
    "warp --affine 0.4,0.2,3,-0.1,0.9,7 -s 30x20",
    "warp --affine 0.03,0,1,0,0.028,0 -s 2x1",
    "warp --perspective 1,0.1,2,0,1,1,0.004,0.02,1 -s 30x20",
    "warp --map generated",
};

/* Each runs with every kind of image. */
static const char *const other_commands[] = {
    "copy",
    "copy --crop 120x70-20-9 --flip xy -a mirror,wrap",
    "copy --crop 90x50-5-3 --channels 0,0 --border 7",
    "warp --rotate 90",
    "copy -t u8 --clip",
    "copy -t f16 --clip",
    "copy -t f64",
    "copy --crop 90x50-5-3 --border nan --background 1",
    "copy --range 3:100 -t u16",
    "copy --channels 0 --range 0:120 --colormap magma",
    "resize -s 60% --linear",
    "resize -s 50% -a wrap + warp --rotate 10 -a wrap + gradient --kind xy -a wrap",
    "resize -s 40% -f lanczos3",
    "resize -s 97x40 --fit stretch -a mirror",
    "resize -s 130% -f linear",
    "resize -s 210%",
    "resize -s 120% -f lanczos3 -a skip",
    "warp --rotate 40 -f linear",
    "warp --rotate 200 -a clamp",
    "warp --affine 2.4,-0.6,90,0.7,1.3,-20 -s 300x70 -f linear --border 9",
    "warp --affine 2.4,0.6,70,-0.3,1.1,15 -s 300x70",
    "warp --affine 2.1,0.2,0,-0.1,1,0 -s 200x50 -f lanczos3 -a wrap,mirror",
    "warp --affine 1.2,0.3,-9,0,1.4,2 -f lanczos3 -a skip,border",
    "gradient",
    "gradient --kind x --operator scharr -a mirror101",
    "gradient --kind y --operator central -a border --border 3",
    "gradient --kind xy --operator gaussian:1.3",
    "copy --channels 0 + gradient --kind angle",
    "copy --channels 0 + gradient --kind slope -a clamp -t u8 --range 0:90",
    "copy --channels 0 + gradient --kind hillshade",
    "copy --channels 0,0,0 + gradient --kind normal -a wrap",
};

enum trait { PLAIN, ALPHA, NODATA, MASK, VAST, FAINT, WHITE };

static const struct kind {
    enum tx_type type;
    int bands;
    enum trait trait;
} kinds[] = {
    {TX_U8, 1, PLAIN},   {TX_U8, 3, PLAIN},  {TX_U8, 4, PLAIN},  {TX_U8, 4, ALPHA},
    {TX_U8, 3, NODATA},  {TX_U8, 3, MASK},   {TX_U16, 1, PLAIN}, {TX_U16, 2, ALPHA},
    {TX_U16, 3, PLAIN},  {TX_U16, 4, PLAIN}, {TX_U32, 1, PLAIN}, {TX_I8, 5, PLAIN},
    {TX_I16, 1, NODATA}, {TX_I32, 2, PLAIN}, {TX_F16, 3, PLAIN}, {TX_F32, 1, PLAIN},
    {TX_F32, 3, PLAIN},  {TX_F32, 4, PLAIN}, {TX_F32, 4, ALPHA}, {TX_F32, 6, NODATA},
    {TX_F64, 1, PLAIN},  {TX_F64, 2, PLAIN}, {TX_F64, 3, PLAIN}, {TX_F32, 1, VAST},
    {TX_F32, 4, FAINT},  {TX_U16, 1, WHITE},
};

struct checker {
    struct tx_supply supply;
    struct tx_verdict *verdicts;
    int count;
    struct tx_renderer reference;
    struct tx_image image;
    struct tx_buffer samples, expected, actual;
    struct tx_map map;
    uint64_t random;
};

static double next_random(struct checker *checker)
{
    checker->random = checker->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(checker->random >> 11) * 0x1p-53;
}

/* Noise over the type's range, with a flat patch and, if the image can have them, some holes. */
static void generate(struct checker *checker, const struct kind *kind)
{
    struct tx_image *image = &checker->image;
    *image = tx_image_plain(WIDTH, HEIGHT, kind->bands, kind->type);
    image->alpha = kind->trait == ALPHA || kind->trait == FAINT ? kind->bands - 1 : -1;
    image->min_is_white = kind->trait == WHITE;
    image->has_nodata = kind->trait == NODATA;
    image->mask = kind->trait == MASK;
    image->channels += image->mask;
    bool whole = !tx_type_is_float(kind->type);
    double low = whole ? tx_type_lowest(kind->type) : 0, span = tx_image_full_scale(image) - low;
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT; i++) {
        bool flat = i % WIDTH < 12 && i / WIDTH < 12;
        bool hole = i % WIDTH > 50 && next_random(checker) < 0.2;
        for (int c = 0; c < image->channels; c++) {
            double value = flat ? 1 : hole ? whole ? 0 : NAN : low + span * next_random(checker);
            if (kind->trait == VAST)
                value = (1 - 2 * value) * tx_type_highest(kind->type);
            else if (kind->trait == FAINT && c == image->alpha)
                value = value < 0.7 ? 0 : pow(value, 20);
            tx_sample_set(checker->samples.data, kind->type, i * image->channels + c,
                          whole ? rint(value) : value);
        }
    }
}

static bool read_generated(struct tx_supply *supply, struct tx_rect rect, uint8_t *dst,
                           size_t pitch, struct tx_error *)
{
    const struct checker *checker = (struct checker *)supply;
    size_t texel_size = tx_image_texel_size(&checker->image);
    tx_copy_rows(dst, pitch, checker->samples.data + (rect.y * WIDTH + rect.x) * texel_size,
                 WIDTH * texel_size, rect.width * texel_size, rect.height);
    return true;
}

static void note_difference(struct tx_verdict *verdict, const struct tx_image *image,
                            const char *what)
{
    if (!*verdict->first)
        snprintf(verdict->first, sizeof verdict->first, "%s, on %d of %s", what, image->channels,
                 tx_type_names[image->type]);
}

/* The reference renders the image whole; the others in two halves, so that windows differ too. */
static bool compare_devices(struct checker *checker, const struct tx_plan *plan,
                            const char *command, struct tx_error *err)
{
    const struct tx_image *output = &plan->image;
    size_t row_size = tx_image_row_size(output), size = row_size * output->height,
           memory = (size_t)1 << 30;
    if (!tx_buffer_reserve(&checker->expected, size, err) ||
        !tx_buffer_reserve(&checker->actual, size, err) ||
        !tx_render(&checker->reference, &plan->program, &checker->supply,
                   (struct tx_rect){0, 0, output->width, output->height}, memory,
                   checker->expected.data, err))
        return false;
    for (struct tx_verdict *verdict = checker->verdicts;
         verdict < checker->verdicts + checker->count; verdict++) {
        memset(checker->actual.data, 0xa5, size);
        for (int y = 0, rows = (output->height + 1) / 2; y < output->height; y += rows)
            if (!tx_render(&verdict->renderer, &plan->program, &checker->supply,
                           (struct tx_rect){0, y, output->width, TX_MIN(rows, output->height - y)},
                           memory, checker->actual.data + y * row_size, err))
                return false;
        verdict->kernels++;
        if (memcmp(checker->expected.data, checker->actual.data, size) == 0)
            continue;
        verdict->kernels_differing++;
        note_difference(verdict, &checker->image, command);
    }
    return true;
}

static bool check_command(struct checker *checker, const char *command, struct tx_error *err)
{
    char line[200], *words[32], *rest = line;
    int count = 0;
    snprintf(line, sizeof line, "%s", command);
    while (rest)
        words[count++] = strsep(&rest, " ");

    struct tx_invocation invocation = {0};
    struct tx_request *request = &invocation.spec.request;
    struct tx_plan plan = {0};
    bool ok = tx_parse_command_line(&invocation, count, words, err);
    request->steps[0].warp.map = invocation.batch.map_paths[0] ? &checker->map : NULL;
    ok = ok && tx_plan_steps(&plan, request, &(struct tx_subject){.image = checker->image}, err) &&
         tx_plan_output(&plan, request,
                        &(struct tx_target){&tx_tiff_format.holds, request->range, NULL}, err) &&
         compare_devices(checker, &plan, command, err);
    tx_plan_free(&plan);
    tx_invocation_free(&invocation);
    return ok || tx_blame(err, command);
}

static bool check_kind(struct checker *checker, int turn, struct tx_error *err)
{
    for (size_t i = 0; i < TX_COUNT(other_commands); i++)
        if (!check_command(checker, other_commands[i], err))
            return false;
    for (int i = 0; i < (int)TX_COUNT(sampling_commands); i++) {
        for (int filter = (turn + i) % 2; filter < TX_FILTER_COUNT; filter += 2) {
            if (tx_filter_is_hardware((enum tx_filter_id)filter) &&
                !tx_texture_can_filter(checker->image.type))
                continue;
            char command[200];
            snprintf(command, sizeof command, "%s -f %s -a %s,%s", sampling_commands[i],
                     tx_filter_names[filter].name,
                     tx_address_names[(int)(next_random(checker) * TX_ADDRESS_COUNT)].name,
                     tx_address_names[(int)(next_random(checker) * TX_ADDRESS_COUNT)].name);
            if (!check_command(checker, command, err))
                return false;
        }
    }
    return true;
}

static bool check_readings(struct checker *checker, struct tx_verdict *verdict, int variant,
                           struct tx_error *err)
{
    static const enum tx_address modes[] = {TX_CLAMP_EDGE, TX_WRAP, TX_MIRROR, TX_BORDER};
    const struct tx_image *image = &checker->image;
    float points[2 * PROBES], expected[PROBES * MAX_BANDS], actual[PROBES * MAX_BANDS];
    struct tx_probe probe = {image,
                             checker->samples.data,
                             variant & 1,
                             variant & 2,
                             {modes[variant >> 2], modes[variant % 3 + 1]},
                             (const double[MAX_BANDS]){0, 1},
                             PROBES,
                             points,
                             expected};
    for (int i = 0; i < 2 * PROBES; i++)
        points[i] = (float)((next_random(checker) * 2 - 0.5) * (probe.normalized ? 1
                                                                : i % 2          ? HEIGHT
                                                                                 : WIDTH));
    struct tx_device *model = checker->reference.device, *device = verdict->renderer.device;
    if (!model->probe(model, &probe, err))
        return false;
    probe.readings = actual;
    if (!device->probe(device, &probe, err))
        return false;
    for (int i = 0; i < PROBES * image->channels; i++) {
        verdict->readings++;
        if (tx_float_bits(expected[i]) == tx_float_bits(actual[i]) ||
            (isnan(expected[i]) && isnan(actual[i])))
            continue;
        verdict->readings_differing++;
        note_difference(verdict, image,
                        probe.linear ? "sample -f hw-linear" : "sample -f hw-point");
    }
    return true;
}

static bool check_gpu(struct checker *checker, struct tx_verdict *verdict, struct tx_error *err)
{
    bool ok = true;
    for (int variant = 0; ok && variant < 16 && tx_texture_can_filter(checker->image.type);
         variant++)
        ok = check_readings(checker, verdict, variant, err);
    return ok;
}

static void count_check(struct tx_verdict *verdict, bool passed, const struct tx_error *err)
{
    verdict->kernels++;
    verdict->kernels_differing += !passed;
    if (!passed && !*verdict->first)
        snprintf(verdict->first, sizeof verdict->first, "%.200s", err->cause);
}

static void check_codec(struct tx_verdict *verdict)
{
    struct tx_device *device = verdict->renderer.device;
    struct tx_error err;
    if (device->check_deflate)
        count_check(verdict, device->check_deflate(device, &err), &err);
    if (verdict->card)
        count_check(verdict, tx_check_decoder(verdict->card, device, &err), &err);
}

/* A swirl that shrinks by varying amounts, with a jump and a few points that are not finite. */
static void generate_map(float *points)
{
    for (int y = 0; y < MAP_HEIGHT; y++) {
        for (int x = 0; x < MAP_WIDTH; x++, points += 2) {
            points[0] =
                x == 9 && y % 5 == 0 ? NAN : (float)(x * (0.7 + y * 0.1) - 4 + (x > 29 ? 12 : 0));
            points[1] = (float)(y * 0.8 + x * x * 0.03 - 2);
        }
    }
}

bool tx_self_check(struct tx_verdict *verdicts, int count, struct tx_error *err)
{
    float points[2 * MAP_WIDTH * MAP_HEIGHT];
    generate_map(points);
    struct checker checker = {
        .supply = {.read = read_generated},
        .verdicts = verdicts,
        .count = count,
        .map = {
            .width = MAP_WIDTH, .height = MAP_HEIGHT, .type = TX_F32, .data = (uint8_t *)points}};
    bool ok = tx_cpu_open(TX_ISA_PORTABLE, &checker.reference.device, err) &&
              tx_map_index(&checker.map, err) &&
              tx_buffer_reserve(&checker.samples, sizeof(double) * WIDTH * HEIGHT * MAX_BANDS, err);
    for (int k = 0; ok && k < (int)TX_COUNT(kinds); k++) {
        generate(&checker, &kinds[k]);
        ok = check_kind(&checker, k, err);
        for (int i = 0; ok && i < count; i++)
            ok = !verdicts[i].renderer.device->is_gpu || check_gpu(&checker, &verdicts[i], err);
    }
    for (int i = 0; ok && i < count; i++)
        check_codec(&verdicts[i]);
    tx_renderer_close(&checker.reference);
    tx_map_free_index(&checker.map);
    tx_buffer_free(&checker.samples);
    tx_buffer_free(&checker.expected);
    tx_buffer_free(&checker.actual);
    return ok;
}
