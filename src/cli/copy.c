#include "cli/values.h"
#include "cli/words.h"

#include <stdlib.h>
#include <strings.h>

static const struct tx_name flip_names[] = {
    {"x", "left to right"}, {"y", "top to bottom"}, {"xy", "both: a half turn"}, {0}};

static bool parse_crop(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_rect *crop = argument->field;
    if (!tx_read_rect(argument->text, crop))
        return tx_fail_form(argument, "640x480+100+50", err);
    return tx_check_size(crop->width, crop->height, 1, err);
}

static bool parse_flip(const struct tx_argument *argument, struct tx_error *err)
{
    int index;
    if (!tx_find_name(flip_names, argument->text, strlen(argument->text), &index, err))
        return false;
    bool *flip = argument->field;
    flip[0] |= strchr(flip_names[index].name, 'x') != NULL;
    flip[1] |= strchr(flip_names[index].name, 'y') != NULL;
    return true;
}

static bool parse_channels(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_copy_step *copy = argument->field;
    int *channels =
        tx_invocation_alloc(argument->invocation, TX_MAX_CHANNELS * sizeof *channels, err);
    if (!channels)
        return false;
    const char *text = argument->text;
    copy->channels = channels;
    for (copy->channel_count = 0; copy->channel_count < TX_MAX_CHANNELS;) {
        if (!tx_take_integer(&text, 0, TX_MAX_CHANNELS - 1, &channels[copy->channel_count++]))
            break;
        if (!*text)
            return true;
        if (!tx_take_word(&text, ","))
            break;
    }
    return tx_fail_form(argument, "0 or 2,1,0", err);
}

static bool parse_background(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_colour *colour = argument->field;
    const char *text = argument->text;
    bool white = strcasecmp(text, "white") == 0;
    *colour = (struct tx_colour){1, {white}, true};
    if (white || strcasecmp(text, "black") == 0)
        return true;
    size_t digits = *text == '#' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    if ((digits == 3 || digits == 6) && !text[1 + digits]) {
        unsigned bits = 4 * digits / 3, highest = (1U << bits) - 1,
                 all = strtoul(text + 1, NULL, 16);
        for (colour->count = 0; colour->count < 3; colour->count++)
            colour->values[colour->count] =
                (double)(all >> bits * (2 - colour->count) & highest) / highest;
        return true;
    }
    colour->fractions = false;
    colour->count = tx_read_finite(text, colour->values, 1) ? 1 : 3;
    return tx_read_finite(text, colour->values, colour->count) ||
           tx_fail_form(argument, "white, black, '#ff8000' or 255,128,0", err);
}

static const struct tx_option_group own_options = {
    "Options",
    (const struct tx_option[]){
        {"crop", 0, "WxH+X+Y",
         "keep this rectangle; outside the image the address mode fills it (default border)",
         TX_STEP_FIELD(copy.crop), parse_crop, NULL},
        {"flip", 0, "AXES", "mirror the result", TX_STEP_FIELD(copy.flip), parse_flip, flip_names},
        {"channels", 0, "C[,C...]", "keep these channels in this order, counted from 0",
         TX_STEP_FIELD(copy), parse_channels, NULL},
        {"background", 0, "COLOUR",
         "lay the result over white, black, #rrggbb or values in stored units",
         TX_STEP_FIELD(copy.background), parse_background, NULL},
        {0},
    }};

const struct tx_command tx_copy_command = {
    .name = "copy",
    .alias = "convert",
    .operands = "INPUT... -o OUTPUT",
    .summary = "convert, crop, flip or pick channels",
    .description = "Moves samples bit for bit, and keeps type, pages and metadata wherever the "
                   "output can hold them. Data that does not fit is an error, never a silent loss.",
    .examples =
        {
            {"copy scan.tif -o scan.png", "convert one file"},
            {"copy --format png scans/ -o pngs/", "convert a tree"},
            {"copy --range 1%:99% -t u8 --project max stack.tif -o preview.png", "preview a stack"},
            {"copy --raw 640x480x4:u8:2560 --channels 2,1,0 frame.bin -o frame.png",
             "look at a BGRA dump"},
        },
    .groups = {&own_options, TX_IMAGE_GROUPS},
    .step = &(const struct tx_step){.kind = TX_STEP_COPY,
                                    .filter = TX_CUBIC,
                                    .address = {TX_BORDER, TX_BORDER}},
    .run = tx_run_images,
};
