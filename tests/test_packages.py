"""cmake --install and the packages give a program that needs nothing from the checkout."""

import re
import shutil
import subprocess

import pytest
from PIL import Image

from harness import ROOT, words

SHARED_FILES = ["bash-completion/completions/texel", "fish/vendor_completions.d/texel.fish"]
SHARED_FILES += ["doc/texel/LICENSE", "doc/texel/docs/recipes.md"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def build(binary):
    if not binary.with_name("CPackConfig.cmake").exists():
        pytest.skip("texel is not in a build folder that can be packaged")
    return binary.parent


def pack(build, generator, folder, *tools):
    for tool in ("cpack", "dpkg-query", *tools):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    run("cpack", "-G", generator, "-B", folder, cwd=build)
    (package,) = folder.glob("texel*")
    return package


def assert_works(prefix, *files):
    for name in [*SHARED_FILES, *files]:
        assert (prefix / "share" / name).stat().st_size
    shutil.copy(ROOT / "tests/images/spheres.png", prefix)
    run(prefix / "bin/texel", *words("resize -s 50% spheres.png -o half.tif"), cwd=prefix, env={})
    assert Image.open(prefix / "half.tif").size == (240, 160)


def test_install(build, tmp_path):
    run("cmake", "--install", build, "--prefix", tmp_path)
    assert_works(tmp_path, "man/man1/texel.1", "zsh/site-functions/_texel")


def test_the_deb_names_its_libraries(build, tmp_path):
    package = pack(build, "DEB", tmp_path, "dpkg-shlibdeps", "file")
    depends = run("dpkg-deb", "--field", package, "Depends")
    for name in [
        "libc6",
        "png",
        "tiff",
        "jpeg",
        "webp",
        "isal",
        "deflate",
        "zlib",
        "lcms2",
        "expat",
        "jansson",
    ]:
        assert name in depends
    assert "cuda" not in depends and "nvidia" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_works(tmp_path / "root/usr", "man/man1/texel.1.gz", "zsh/vendor-completions/_texel")


def test_the_archive_holds_its_libraries_and_their_notices(build, tmp_path):
    prefix = tmp_path / "some where"
    prefix.mkdir()
    run("tar", "-xf", pack(build, "TGZ", tmp_path, "patchelf"), "--strip-components=1", cwd=prefix)
    assert_works(prefix, "man/man1/texel.1")
    loaded = dict(re.findall(r"(\S+) => (.*)", run("ldd", prefix / "bin/texel")))
    bundled = {name for name, path in loaded.items() if path.startswith(str(prefix))}
    assert loaded.keys() - bundled <= {"libc.so.6", "libdl.so.2", "libm.so.6", "libresolv.so.2"}
    notices = prefix / "share/doc/texel/notices"
    assert "glibc" not in (notices / "README").read_text()
    for name in bundled:
        assert name in (notices / "README").read_text()
        assert "copyright" in (notices / f"{name}.txt").read_text().lower()
