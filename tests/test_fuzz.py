"""Runs each fuzz target from seeds that other libraries write. `scripts/test fuzz` builds them."""

import subprocess
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from harness import BINARY, HUNG_AFTER_SECONDS, ROOT
from pictures import Picture, geo_tags, noise, seeded

RUNS = {
    "deflate": 1500,
    "tiff": 4000,
    "png": 6000,
    "jpeg": 3000,
    "webp": 3000,
    "team_inflate": 3000,
}
USUAL_RUNS = 20000
AUX = """<PAMDataset><SRS>GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]]</SRS>
<GeoTransform>1, 2, 0, 3, 0, -2</GeoTransform><Metadata><MDI key="A">b</MDI></Metadata>
<PAMRasterBand band="1"><NoDataValue le_hex_equiv="000000000000F87F">nan</NoDataValue>
<Scale>2</Scale><UnitType>ft</UnitType></PAMRasterBand></PAMDataset>"""
TEXTS = {
    "sidecars": [AUX, "10\n0\n0\n-10\n5\n7,5\n"],
    "words": [
        "resize\n-s\n50%\n-a\nwrap,border\n--border\n1,2\n+\nwarp\n--affine\n1,0,0,0,1,2\na\n-o\nb",
        "copy\n--raw\n4x4x3:u8:16:2\n--crop\n4x4+1-2\n--range\n1%:99%\n--page\n1-2\n--shard\n1/2",
        'x;y\n"1,5";2\n3\t4 # c\n',
    ],
}


def write_tiffs(folder):
    stack = noise(seeded("fuzz"), "u16", 2, 2, 6, 8)
    kinds = [
        {"imagej": True, "metadata": {"unit": "um", "Labels": list("abcd")}},
        {"ome": True, "compression": "zlib", "predictor": True},
        {"metadata": {"axes": "PZYX", "gain": float("nan")}, "compression": "lzw"},
        {"extratags": geo_tags((10, 10), keys=((1024, 2), (2048, 4326))), "tile": (16, 16)},
        {"description": "Aperio 1\n8x6|MPP = 0.5", "metadata": None, "byteorder": ">"},
    ]
    for number, options in enumerate(kinds):
        tifffile.imwrite(folder / f"{number}.tif", stack, photometric="minisblack", **options)
    Image.new("1", (40, 9)).save(folder / "fax.tif", compression="group3")


def write_seeds(target, folder):
    samples = noise(seeded("fuzz"), "u8", 6, 8, 3)
    for number, text in enumerate(TEXTS.get(target, ())):
        (folder / str(number)).write_text(text)
    if target in ("tiff", "metadata"):
        write_tiffs(folder)
    for path in folder.glob("?.tif") if target == "metadata" else ():
        with tifffile.TiffFile(path) as tiff:
            description = tiff.pages[0].description
        path.write_bytes(b"\0\3" + description.encode())
    if target == "png":
        texts = PngImagePlugin.PngInfo()
        texts.add_text("Title", "a", zip=True)
        for mode in ("1", "P", "RGBA"):
            Image.fromarray(samples).convert(mode).save(folder / f"{mode}.png", pnginfo=texts)
    if target in ("jpeg", "webp"):
        exif = Image.Exif()
        exif.update({274: 6, 315: "a"})
        blocks = {"exif": exif, "xmp": b"<a/>", "icc_profile": bytes(130), "comment": "a"}
        for flag in (False, True):
            path = folder / f"{flag}.{target}"
            Image.fromarray(samples).save(path, progressive=flag, lossless=flag, **blocks)
    if target in ("npy", "raw"):
        Picture(samples).save(folder / "a.npy")
    for level in (0, 1, 9) if target == "team_inflate" else ():
        for size in (30, 3000):
            (folder / f"{level}-{size}").write_bytes(zlib.compress(AUX.encode()[:size] * 9, level))
    if target == "deflate":
        (folder / "a").write_bytes(zlib.compress(np.sort(samples).tobytes() * 9))


@pytest.mark.parametrize("target", sorted(path.stem for path in ROOT.glob("tests/fuzz/*.c")))
def test_no_input_breaks_a_parser(tmp_path, target):
    program = BINARY.with_name(f"fuzz_{target}")
    if not program.exists():
        pytest.skip("fuzz targets are built only with -DTEXEL_FUZZ=ON")
    (tmp_path / "seeds").mkdir()
    write_seeds(target, tmp_path / "seeds")
    runs = RUNS.get(target, USUAL_RUNS)
    done = subprocess.run(
        [program, "-seed=1", f"-runs={runs}", "seeds"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=HUNG_AFTER_SECONDS,
    )
    assert done.returncode == 0 and f"Done {runs} runs" in done.stderr, done.stderr[-6000:]
