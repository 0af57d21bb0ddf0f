#include "plan/names.h"

#include "plan/request.h"

#define FILTER_NAME(_, id, name, function, radius, traits, summary) [id] = {name, summary},

// clang-format off
const struct tx_name tx_filter_names[] = {
    [TX_NEAREST] = {"nearest", "the texel under the point; keeps values"},
    TX_SMOOTH_FILTERS(FILTER_NAME, )
    [TX_AREA] = {"area", "the mean of what an output covers"},
    [TX_MODE] = {"mode", "the value that covers most; for label masks"},
    [TX_HW_POINT] = {"hw-point", "the texture unit's point sampling"},
    [TX_HW_LINEAR] = {"hw-linear", "the texture unit's bilinear filter, with 8-bit weights"},
    {0},
};
// clang-format on

const struct tx_name tx_address_names[] = {
    [TX_CLAMP_EDGE] = {"clamp", "aaa|abc"},
    [TX_WRAP] = {"wrap", "abc|abc"},
    [TX_MIRROR] = {"mirror", "cba|abc"},
    [TX_MIRROR101] = {"mirror101", "dcb|abc"},
    [TX_BORDER] = {"border", "the --border value"},
    [TX_SKIP] = {"skip", "no weight; the texels inside are rescaled"},
    {0},
};

const struct tx_name tx_fit_names[] = {
    [TX_FIT_CONTAIN] = {"contain", "as large as fits inside WxH"},
    [TX_FIT_COVER] = {"cover", "fill WxH and crop what overhangs"},
    [TX_FIT_PAD] = {"pad", "contain, then centre on WxH of the border value"},
    [TX_FIT_STRETCH] = {"stretch", "exactly WxH, whatever the proportions"},
    {0},
};

const struct tx_name tx_operator_names[] = {
    [TX_SOBEL] = {"sobel", "weights [1 2 1] by [1 2 1]"},
    [TX_SCHARR] = {"scharr", "weights [3 10 3] by [3 10 3]"},
    [TX_CENTRAL] = {"central", "a texel and its four neighbours"},
    [TX_GAUSSIAN_OPERATOR] = {"gaussian", "as gaussian:SIGMA, from 0.2 to 32 texels"},
    {0},
};

const struct tx_name tx_gradient_kind_names[] = {
    [TX_MAGNITUDE] = {"magnitude", "the steepness, for each channel"},
    [TX_ALONG_X] = {"x", "the slope to the right"},
    [TX_ALONG_Y] = {"y", "the slope downwards"},
    [TX_ALONG_XY] = {"xy", "both"},
    [TX_ANGLE] = {"angle", "atan2(gy, gx) in degrees"},
    [TX_SLOPE] = {"slope", "degrees from level, on the ground"},
    [TX_HILLSHADE] = {"hillshade", "lit from the north-west at 45 degrees"},
    [TX_NORMAL] = {"normal", "a tangent-space normal map"},
    {0},
};

const struct tx_name tx_colormap_names[] = {
    [TX_VIRIDIS] = {"viridis", "violet through green to yellow"},
    [TX_MAGMA] = {"magma", "black through red to white"},
    [TX_DIVERGING] = {"diverging", "blue through white to red"},
    {0},
};
