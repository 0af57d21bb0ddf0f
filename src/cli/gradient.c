#include "cli/values.h"
#include "cli/words.h"

static const struct tx_name green_names[] = {
    {"up", "as OpenGL, Blender and glTF"}, {"down", "as Direct3D and Unreal"}, {0}};

static bool parse_operator(const struct tx_argument *argument, struct tx_error *err)
{
    struct tx_gradient_step *gradient = argument->field;
    const char *text = argument->text;
    size_t length = strcspn(text, ":");
    if (!tx_find_name(tx_operator_names, text, length, (int *)&gradient->weights, err))
        return false;
    if (gradient->weights != TX_GAUSSIAN_OPERATOR)
        return !text[length] || tx_fail_usage(err, "only gaussian takes a sigma");
    if (!text[length] || !tx_read_finite(text + length + 1, &gradient->sigma, 1) ||
        gradient->sigma < TX_MIN_SIGMA || gradient->sigma > TX_MAX_SIGMA)
        return tx_fail_usage(err, "expected gaussian:SIGMA, with a sigma from %g to %d",
                             TX_MIN_SIGMA, TX_MAX_SIGMA);
    return true;
}

static bool parse_spacing(const struct tx_argument *argument, struct tx_error *err)
{
    double *spacing = argument->field;
    if (tx_read_finite(argument->text, spacing, 1))
        spacing[1] = spacing[0];
    else if (!tx_read_finite(argument->text, spacing, 2))
        return tx_fail_form(argument, "10,10", err);
    return (spacing[0] > 0 && spacing[1] > 0) || tx_fail_usage(err, "a spacing must be above 0");
}

static const struct tx_option_group own_options = {
    "Options",
    (const struct tx_option[]){
        {"operator", 0, "NAME", "the weights of the fit (default sobel)", TX_STEP_FIELD(gradient),
         parse_operator, tx_operator_names},
        {"kind", 0, "NAME", "what to make of the slope (default magnitude)",
         TX_STEP_FIELD(gradient.kind), tx_parse_choice, tx_gradient_kind_names},
        {"spacing", 0, "DX,DY",
         "the size of a texel, in the units of the heights (default: from GeoTIFF tags for slope "
         "and hillshade, else 1)",
         TX_STEP_FIELD(gradient.spacing), parse_spacing, NULL},
        {"strength", 0, "K",
         "for normal, how many texels high full scale is (default 8); else a factor on the heights",
         TX_STEP_FIELD(gradient.strength), tx_parse_number, NULL},
        {"green", 0, "WAY", "where a normal map's green points (default up)",
         TX_STEP_FIELD(gradient.green), tx_parse_choice, green_names},
        {0},
    }};

const struct tx_command tx_gradient_command = {
    .name = "gradient",
    .operands = "INPUT... -o OUTPUT",
    .summary = "edges, slope, hillshade and normal maps",
    .description =
        "Fits a plane to the valid texels around each one, so a slope is right at edges "
        "and beside holes. TIFF and .npy get floats. PNG, u8 and u16 get a picture on a fixed "
        "scale, such as 0 to 90 degrees of slope. A GeoTIFF's heights are metres unless it names "
        "their unit, and its texels are measured on the ground. The default address mode is skip.",
    .examples =
        {
            {"gradient photo.png -o edges.png", "show edges"},
            {"gradient --kind slope dem.tif -o slope.tif",
             "degrees of slope from an elevation model"},
            {"resize -s 50% -a wrap + gradient --kind normal -a wrap height.png -o normal.png",
             "a seamless normal map"},
        },
    .groups = {&own_options, TX_IMAGE_GROUPS},
    .step = &(const struct tx_step){.kind = TX_STEP_GRADIENT,
                                    .filter = TX_CUBIC,
                                    .address = {TX_SKIP, TX_SKIP},
                                    .gradient.strength = NAN},
    .run = tx_run_images,
};
