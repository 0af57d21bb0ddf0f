#include "base/matrix.h"
#include "cli/values.h"

/* The step's matrix stays all zero until it has a mapping. */
static bool has_mapping(struct tx_invocation *invocation)
{
    const struct tx_warp_step *warp = &tx_current_step(invocation)->warp;
    return warp->matrix[6] != 0 || warp->matrix[7] != 0 || warp->matrix[8] != 0;
}

static bool set_mapping(const struct tx_argument *argument, const double matrix[9],
                        struct tx_error *err)
{
    double inverse[9];
    if (has_mapping(argument->invocation))
        return tx_fail_usage(err, "a warp takes one mapping; chain two with + warp");
    if (!tx_matrix_invert(matrix, inverse))
        return tx_fail_usage(err, "the matrix is singular: it maps the image onto a line");
    memcpy(tx_current_step(argument->invocation)->warp.matrix, matrix, sizeof inverse);
    return true;
}

static bool parse_rotate(const struct tx_argument *argument, struct tx_error *err)
{
    tx_current_step(argument->invocation)->warp.rotates = true;
    return tx_parse_number(argument, err) && set_mapping(argument, (double[9])TX_IDENTITY, err);
}

static bool parse_translate(const struct tx_argument *argument, struct tx_error *err)
{
    double shift[2];
    if (!tx_read_finite(argument->text, shift, 2))
        return tx_fail_form(argument, "10,-0.5", err);
    return set_mapping(argument, (double[9]){1, 0, shift[0], 0, 1, shift[1], 0, 0, 1}, err);
}

static bool parse_affine(const struct tx_argument *argument, struct tx_error *err)
{
    double matrix[9] = TX_IDENTITY;
    if (!tx_read_finite(argument->text, matrix, 6))
        return tx_fail_usage(err, "expected six numbers, such as 1,0.2,0,0,1,0");
    return set_mapping(argument, matrix, err);
}

static bool parse_perspective(const struct tx_argument *argument, struct tx_error *err)
{
    double matrix[9];
    if (!tx_read_finite(argument->text, matrix, 9))
        return tx_fail_usage(err,
                             "expected nine numbers, row by row, such as 1,0,0,0,1,0,0,0.001,1");
    return set_mapping(argument, matrix, err);
}

static bool parse_map(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_invocation *invocation = argument->invocation;
    invocation->batch.map_paths[invocation->spec.request.step_count - 1] = argument->text;
    return set_mapping(argument, (double[9])TX_IDENTITY, err);
}

static bool parse_canvas(const struct tx_argument *argument, struct tx_error *err)
{
    const char *text = argument->text;
    int *size = argument->field;
    if (!tx_take_extent(&text, size) || *text)
        return tx_fail_form(argument, "800x600", err);
    return tx_check_size(size[0], size[1], 1, err);
}

static bool check(struct tx_invocation *invocation, struct tx_error *err)
{
    return has_mapping(invocation) ||
           tx_fail_usage(
               err, "warp needs one of --rotate, --translate, --affine, --perspective and --map");
}

static const struct tx_option_group own_options = {
    "Options",
    (const struct tx_option[]){
        {"rotate", 0, "DEG", "turn clockwise about the centre; the canvas grows to fit",
         TX_STEP_FIELD(warp.degrees), parse_rotate, NULL},
        {"translate", 0, "DX,DY", "move right and down", TX_STEP_FIELD(warp), parse_translate,
         NULL},
        {"affine", 0, "A,B,C,D,E,F", "map x, y to Ax+By+C, Dx+Ey+F", TX_STEP_FIELD(warp),
         parse_affine, NULL},
        {"perspective", 0, "A,...,I", "the same, divided by Gx+Hy+I", TX_STEP_FIELD(warp),
         parse_perspective, NULL},
        {"map", 0, "FILE", "a two-channel float image with the source x and y of each output",
         TX_STEP_FIELD(warp), parse_map, NULL},
        {"inverse", 0, NULL, "the mapping given is from output to source",
         TX_STEP_FIELD(warp.inverse), tx_parse_switch, NULL},
        {"size", 's', "WxH", "the size of the canvas (default: the input's)",
         TX_STEP_FIELD(warp.size), parse_canvas, NULL},
        {0},
    }};

const struct tx_command tx_warp_command = {
    .name = "warp",
    .operands = "MAPPING INPUT... -o OUTPUT",
    .summary = "rotate, shift, or map through a matrix or an image of coordinates",
    .description =
        "The filter widens only in a direction in which the mapping shrinks. The centre of the "
        "first texel is 0.5,0.5, and y points down. The default address mode is border.",
    .examples =
        {
            {"warp --rotate 7 -f lanczos3 --border 255 page.tif -o straight.tif",
             "straighten a scan"},
            {"warp --translate 0.5,0 -a wrap tile.png -o shifted.png", "move by half a texel"},
            {"warp --affine 1,0.3,0,0,1,0 -s 900x600 photo.png -o sheared.png",
             "shear onto a wider canvas"},
            {"warp --map lens.npy frames/ -o undistorted/", "undo a lens"},
        },
    .groups = {&own_options, TX_IMAGE_GROUPS},
    .step = &(const struct tx_step){.kind = TX_STEP_WARP,
                                    .filter = TX_CUBIC,
                                    .address = {TX_BORDER, TX_BORDER}},
    .check = check,
    .run = tx_run_images,
};
