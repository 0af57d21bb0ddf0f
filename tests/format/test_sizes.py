"""Default outputs stay near the size that zlib gives them through Pillow or tifffile."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from pictures import assert_same_bits, load, seeded

Y, X = np.mgrid[:300, :1200]
PATTERNS = {
    "ramp": np.uint16(X * 37 + Y * 11),
    "chessboard": np.uint8((X // 8 + Y // 8) % 2 * 255),
}


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize("output", ["out.png", "out.tif"])
def test_a_pattern_of_cheap_literals_gets_real_matches(texel, tmp_path, name, output):
    samples, theirs = PATTERNS[name], tmp_path / f"their-{output}"
    np.save(tmp_path / "in.npy", samples)
    texel("copy in.npy -o", output)
    if output == "out.png":
        Image.fromarray(samples).save(theirs)
    else:
        tifffile.imwrite(theirs, samples, compression="zlib", predictor=True)
    assert_same_bits(load(tmp_path / output).samples.squeeze(), samples)
    assert (tmp_path / output).stat().st_size < 2.5 * theirs.stat().st_size


def test_grainy_grey_stored_as_rgb_gets_real_matches(texel, tmp_path):
    grey = np.uint8(seeded("grain").normal(128, 25, (300, 600)).clip(0, 255))
    Image.fromarray(grey).convert("RGB").save(tmp_path / "in.png")
    texel("copy in.png -o out.png")
    assert (tmp_path / "out.png").stat().st_size < 1.25 * (tmp_path / "in.png").stat().st_size
