# shellcheck shell=bash disable=SC2034
# Set-up for a Debian or Ubuntu machine that has GCC 16 and CMake 4.4. Sourced from the root of the
# repository.

# Each kind of GPU takes minutes to compile for, so these scripts build for the one that is here.
if [[ ! -v CUDAARCHS ]]; then
    export CUDAARCHS=75
    if nvidia-smi -L >/dev/null 2>&1; then CUDAARCHS=native; fi
fi

say() {
    printf '\n== %s\n' "$*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    [[ -v package_lists_are_fresh ]] || as_root apt-get update -qq
    package_lists_are_fresh=1
}

# Installs those of the named packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "No apt here, so these must be installed already: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

libraries=(libpng-dev libtiff-dev libisal-dev libdeflate-dev liblcms2-dev libexpat1-dev
    libjansson-dev libjpeg-dev libwebp-dev zlib1g-dev)

install_build_packages() {
    install_packages make libc6-dev pkg-config "${libraries[@]}"
}

# Their verdicts change between versions.
clang="clang-22"
clang_format="clang-format-22"
clang_tidy="clang-tidy-22"

# Puts the pinned Python packages in build/venv, and that on the PATH.
install_python_packages() {
    local venv=$PWD/build/venv
    if ! cmp -s tests/requirements.txt "$venv/requirements.txt"; then
        install_packages python3 python3-venv ca-certificates
        say "Installing Python packages in build/venv"
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install -q --disable-pip-version-check -r tests/requirements.txt
        cp tests/requirements.txt "$venv"
    fi
    PATH=$venv/bin:$PATH
}

# build FOLDER [CMAKE_OPTION]...
build() {
    cmake -S . -B "$1" "${@:2}"
    cmake --build "$1" --parallel "$(nproc)"
}
