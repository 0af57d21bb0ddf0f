#!/usr/bin/env bash
# Builds texel in other ways, and demands the samples that build/texel gives. For Debian on x86-64.
#
#   scripts/portability.sh [clang] [aarch64]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

# Unpacks the arm64 libraries into a folder, and leaves the machine's own packages as they are.
make_sysroot() {
    local root=$1 apt=$1.apt package
    [[ -d $root ]] && return
    mkdir -p "$apt"/{lists,archives}/partial
    : >"$apt/status"
    local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$apt"
        -o Dir::State::lists="$apt/lists" -o Dir::State::status="$apt/status" -o Debug::NoLocking=1)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install -y --download-only --no-install-recommends "${libraries[@]}"
    for package in "$apt"/archives/*.deb; do dpkg-deb -x "$package" "$apt/root"; done
    # Absolute links would lead out of the folder.
    find "$apt/root" -lname '/*' -printf '%l\0%p\0' |
        while IFS= read -rd '' target && IFS= read -rd '' link; do
            ln -sfnr "$apt/root$target" "$link"
        done
    [[ -e $apt/root/lib ]] || ln -s usr/lib "$apt/root/lib"
    mv "$apt/root" "$root"
    rm -r "$apt"
}

# jobs_for FOLDER: commands that use every kernel, codec and type, and leave their samples as .npy.
jobs_for() {
    local image=tests/images/spheres.png type filter kind encoding
    echo "resize -s 96x64 $image -o $1/small.npy"
    for type in u8 u16 u32 i16 f16 f32 f64; do
        local source=$1/$type.npy
        echo "copy -t $type $1/small.npy -o $source"
        for filter in nearest linear cubic mitchell lanczos2 lanczos3 gaussian area mode; do
            echo "resize -s 41x97 --fit stretch -f $filter $source -o $1/$type-resize-$filter.npy"
            echo "warp --perspective 1,.2,3,-.1,.9,5,.004,.002,1 -a mirror,border --border nan" \
                "-f $filter -t f64 $source -o $1/$type-warp-$filter.npy"
        done
        for kind in magnitude xy angle slope hillshade normal; do
            echo "gradient --kind $kind --operator gaussian:1.5 $source -o $1/$type-$kind.npy"
        done
        echo "warp --rotate 17 --linear $source -o $1/$type-light.npy"
        for encoding in deflate lzw; do
            echo "copy --compress $encoding $source -o $1/$type-$encoding.tif"
            echo "copy $1/$type-$encoding.tif -o $1/$type-$encoding.npy"
        done
    done
    for type in u8 u16; do
        echo "warp --rotate 5 -f hw-linear $1/$type.npy -o $1/$type-hardware.npy"
        echo "resize -s 150% -t $type $image -o $1/$type.png"
        echo "copy --channels 1 --range 1%:99% --colormap magma $1/$type.png -o $1/$type-png.npy"
    done
}

# same_samples FOLDER COMMAND...
same_samples() {
    local results=$1/results
    rm -rf "$results"
    mkdir -p "$results"/{native,other}
    jobs_for "$results/native" | "${TEXEL:-build/texel}" run -q -
    jobs_for "$results/other" | "${@:2}" run -q -
    diff --recursive --brief --exclude '*.tif' --exclude '*.png' "$results"/{native,other}
    say "$1: all $(find "$results/other" -name '*.npy' | wc -l) results are the same"
}

check_clang() {
    install_packages "$clang"
    build build/clang -DCMAKE_C_COMPILER="$clang" -DTEXEL_CUDA=OFF -DTEXEL_WERROR=ON
    same_samples build/clang build/clang/texel
    build/clang/texel devices --check
}

check_aarch64() {
    local root=$PWD/build/aarch64-root
    install_packages "$clang" gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    make_sysroot "$root"
    export PKG_CONFIG_SYSROOT_DIR=$root QEMU_LD_PREFIX=$root
    export PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig
    build build/aarch64 -DTEXEL_CUDA=OFF -DTEXEL_WERROR=ON -DCMAKE_SYSTEM_NAME=Linux \
        -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER="$clang" \
        -DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu -DCMAKE_C_COMPILER_EXTERNAL_TOOLCHAIN=/usr \
        -DCMAKE_SYSROOT="$root" -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
    same_samples build/aarch64 qemu-aarch64 build/aarch64/texel
}

(($#)) || set -- clang aarch64
install_build_packages
[[ -v TEXEL ]] || build build
for way; do
    ("check_$way")
done
