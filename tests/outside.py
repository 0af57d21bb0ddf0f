"""Other programs' readers and writers. A test that needs a missing one is skipped."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile

from harness import words


def tool(*args, folder=None):
    arguments = words(*args)
    if not shutil.which(arguments[0]):
        pytest.skip(f"{arguments[0]} is not installed")
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def gdal_info(path):
    done = tool("gdalinfo -json -mdd all", path)
    assert not done.stderr
    return json.loads(done.stdout)


def gdal_samples(path, options=""):
    plain = path.with_name("from-gdal.tif")
    tool("gdal_translate -q -co INTERLEAVE=PIXEL", options, path, plain)
    return tifffile.imread(plain, key=0)


def vips_image(path, **options):
    pyvips = pytest.importorskip("pyvips")
    return pyvips.Image.new_from_buffer(path.read_bytes(), "", fail_on="warning", **options)


def exiftool(path):
    """Every tag, by group and name."""
    return json.loads(tool("exiftool -json -n -G1 -a", path).stdout)[0]


def first_tags(path, page=0):
    with tifffile.TiffFile(path) as tiff:
        return {tag.name: tag.value for tag in tiff.pages[page].tags}


def read(texel, name, options=""):
    """A file's samples as texel reads them."""
    texel("copy", options, [name], "-o read.npy")
    return np.load(texel.folder / "read.npy")
