"""What other programs read from files: for each file some facts by name, or None if it cannot."""

import hashlib
import json
import os
import shutil
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageSequence

from harness import HUNG_AFTER_SECONDS

IMAGEJ = Path("/usr/share/java/ij.jar")


def digest(samples):
    samples = np.asarray(samples)
    native = np.ascontiguousarray(samples, samples.dtype.newbyteorder("="))
    if native.dtype == bool:
        native = native != 0
    return str(native.dtype), native.shape, hashlib.sha256(native.tobytes()).hexdigest()[:12]


def each(read):
    def attempt(path):
        try:
            with warnings.catch_warnings(action="ignore"):
                return read(path)
        except Exception:
            return None

    return lambda paths: [attempt(path) for path in paths]


def gdal(paths):
    if not shutil.which("gdalinfo"):
        pytest.skip("gdalinfo is not installed")

    def read(path):
        command = ["gdalinfo", "-json", "-checksum", "--config", "GDAL_PAM_ENABLED", "NO", path]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode or "ERROR" in done.stderr:
            return None
        info = json.loads(done.stdout)
        facts = {key: info.get(key) for key in ("size", "geoTransform", "coordinateSystem", "gcps")}
        for key in ("checksum", "type", "noDataValue", "scale", "offset", "unit", "description"):
            facts[key] = [band.get(key) for band in info["bands"]]
        return facts

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(read, paths))


def with_rasterio(path):
    with rasterio.open(path) as raster:
        colours = [colour.name for colour in raster.colorinterp]
        return {
            "samples": digest(raster.read()),
            "mask": digest(raster.dataset_mask()),
            "place": (raster.crs, raster.transform),
            "nodata": repr(raster.nodatavals),
            "colours": colours,
            "palette": raster.colormap(1) if colours[0] == "palette" else None,
        }


def with_tifffile(path):
    with tifffile.TiffFile(path) as tiff:
        series, page = tiff.series[0], tiff.pages[0]
        samples, axes = series.asarray(), series.axes
        if "S" in axes:
            samples, axes = np.moveaxis(samples, axes.index("S"), -1), axes.replace("S", "") + "S"
        return {
            "samples": digest(samples),
            "axes": axes.replace("Q", "I"),
            "series": len(tiff.series),
            "photometric": page.photometric,
            "extra samples": page.extrasamples,
        }


def with_pillow(path):
    with Image.open(path) as image:
        facts = {key: image.info.get(key) for key in ("icc_profile", "gamma")}
        facts |= {"mode": image.mode.removesuffix("B") if ";" in image.mode else image.mode}
        facts["dpi"] = [round(float(value), 2) for value in image.info.get("dpi", ())]
        facts["text"] = getattr(image, "text", None)
        shown = lambda frame: frame.convert("RGBA") if frame.mode == "P" else frame  # noqa: E731
        facts["samples"] = [digest(shown(frame)) for frame in ImageSequence.Iterator(image)]
        return facts


def imagej(paths):
    if not IMAGEJ.exists() or not shutil.which("javac"):
        pytest.skip("ImageJ or a JDK is not installed")
    source = Path(__file__).with_name("ReadWithImageJ.java")
    lines = subprocess.run(
        ["java", "-Djava.awt.headless=true", "-cp", IMAGEJ, source],
        input="".join(f"{path}\n" for path in paths),
        capture_output=True,
        text=True,
        errors="replace",
        check=True,
        timeout=HUNG_AFTER_SECONDS,
    ).stdout.splitlines()
    names = ("shape", "samples", "scale", "inverted")
    return [dict(zip(names, line.split("\t"), strict=True)) if line else None for line in lines]


READERS = {
    "gdal": gdal,
    "rasterio": each(with_rasterio),
    "tifffile": each(with_tifffile),
    "pillow": each(with_pillow),
    "imagej": imagej,
}
