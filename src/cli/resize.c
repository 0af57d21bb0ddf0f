#include "cli/values.h"

static bool read_size(const char *text, struct tx_resize_step *resize)
{
    const char *at = text;
    double number;
    if (tx_take_number(&at, &number) && number > 0 && isfinite(number)) {
        resize->percent = tx_take_word(&at, "%") ? number : 0;
        resize->dpi = !resize->percent && tx_take_word(&at, "dpi") ? number : 0;
        if (resize->percent || resize->dpi)
            return !*at;
    }
    bool width = tx_take_integer(&text, 1, INT_MAX, &resize->box[0]);
    bool by = tx_take_word(&text, "x") || tx_take_word(&text, "×");
    bool height = tx_take_integer(&text, 1, INT_MAX, &resize->box[1]);
    return by && (width || height) && !*text;
}

static bool parse_size(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_resize_step *resize = argument->field;
    *resize = (struct tx_resize_step){.fit = resize->fit, .shrink_only = resize->shrink_only};
    if (!read_size(argument->text, resize))
        return tx_fail_usage(
            err, "expected a size such as 50%%, 800x600, 800x, x600 or 300dpi%s",
            strpbrk(argument->text, "!^>")
                ? "; --fit stretch, --fit cover and --shrink-only stand for !, ^ and >"
                : "");
    return tx_check_size(TX_MAX(resize->box[0], 1), 1, 1, err) &&
           tx_check_size(1, TX_MAX(resize->box[1], 1), 1, err);
}

static bool check(struct tx_invocation *invocation, struct tx_error *err)
{
    const struct tx_resize_step *resize = &tx_current_step(invocation)->resize;
    if (!resize->percent && !resize->dpi && !resize->box[0] && !resize->box[1])
        return tx_fail_usage(err, "resize needs a size, such as -s 50%% or -s 800x600");
    return true;
}

static const struct tx_option_group own_options = {
    "Options", (const struct tx_option[]){
                   {"size", 's', "50%|WxH|Wx|xH|300dpi", "the size of the result",
                    TX_STEP_FIELD(resize), parse_size, NULL},
                   {"fit", 0, "HOW", "how the image meets WxH (default contain)",
                    TX_STEP_FIELD(resize.fit), tx_parse_choice, tx_fit_names},
                   {"shrink-only", 0, NULL, "never enlarge", TX_STEP_FIELD(resize.shrink_only),
                    tx_parse_switch, NULL},
                   {0},
               }};

const struct tx_command tx_resize_command = {
    .name = "resize",
    .operands = "-s SIZE INPUT... -o OUTPUT",
    .summary = "change the size",
    .description =
        "Resamples with texel centres aligned, and widens the filter when shrinking. Alpha and "
        "missing samples are weighed rightly. The default address mode is clamp.",
    .examples =
        {
            {"resize -s 50% photo.png -o half.png", "halve one image"},
            {"resize -s 512x512 -f lanczos3 photos/ -o thumbs/", "make thumbnails of a tree"},
            {"resize -s 256x256 --fit cover -f mode masks/ -o small-masks/", "resize label masks"},
            {"resize -s 50% -a wrap --linear tile.png -o tile-half.png", "keep a texture seamless"},
        },
    .groups = {&own_options, TX_IMAGE_GROUPS},
    .step = &(const struct tx_step){.kind = TX_STEP_RESIZE, .filter = TX_CUBIC},
    .check = check,
    .run = tx_run_images,
};
