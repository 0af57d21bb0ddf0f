#!/usr/bin/env bash
# Makes the pictures in docs/pictures with texel: build/texel, or the one that TEXEL names.
set -euo pipefail
cd "$(dirname "$0")/.."
texel=${TEXEL:-build/texel}
spheres=tests/images/spheres.png
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Panels are kept transposed, so that joining their bytes puts them side by side.
transpose=(warp --affine "0,1,0,1,0,0" -f nearest)
gap=6

# row WIDTH HEIGHT: starts a row of panels of this size.
row() {
    width=$1 height=$2 panels=0
    : >"$work/row.raw"
}

# panel COMMAND...: adds an RGB result to the row.
panel() {
    "$texel" "$@" + copy --crop "$((width + gap))x$height+0+0" --border 255 \
        + "${transpose[@]}" -s "${height}x$((width + gap))" -t u8 --format raw -o - >>"$work/row.raw"
    panels=$((panels + 1))
}

# save NAME
save() {
    local total=$((panels * (width + gap)))
    "$texel" "${transpose[@]}" -s "$((total - gap))x$height" --raw "${height}x${total}x3:u8" \
        --compress best "$work/row.raw" -o "docs/pictures/$1.png"
}

printf '\377\0\0\377' | "$texel" copy --raw 2x2x1:u8 --channels 0,0,0 - -o "$work/checker.png"
"$texel" resize -s 800% -f nearest "$work/checker.png" -o "$work/floor.png"
"$texel" resize -s 60x40 $spheres -o "$work/small.png"

row 240 160
panel resize -s 50% -f lanczos3 $spheres
panel warp --rotate 25 -a mirror + resize -s 240x160 --fit cover $spheres
"$texel" resize -s 50% + gradient --kind normal $spheres -o "$work/normal.png"
panel copy "$work/normal.png"
save readme

row 120 120
for filter in nearest linear cubic mitchell lanczos3 gaussian; do
    panel copy --crop 10x10+5+28 + resize -s 120x120 -f $filter "$work/small.png"
done
save filters

row 140 110
for mode in clamp wrap mirror border; do
    panel copy --crop 140x110-40-35 -a $mode "$work/small.png"
done
save addresses

row 300 150
for option in --no-antialias --quiet; do
    panel warp --perspective "1,0,-150,0,0,150,0,0.01,0.01" --inverse -s 300x150 -a wrap -f linear \
        $option "$work/floor.png"
done
save antialias
