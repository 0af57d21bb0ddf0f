"""info --stats against NumPy, for the samples that are counted by value and those that are not."""

import json

import numpy as np
import pytest
import tifffile

PERCENTILES = [1, 5, 50, 95, 99]


def check(texel, arguments, texels):
    told = json.loads(texel("info --stats --json", arguments).stdout)["stats"]
    for channel, samples in zip(told, texels.T.astype(float), strict=True):
        valid = samples[np.isfinite(samples)]
        assert channel["missing"] == len(samples) - len(valid)
        assert (channel["min"], channel["max"]) == (valid.min(), valid.max())
        found = [channel["mean"], *(channel[f"p{p}"] for p in PERCENTILES)]
        assert found == pytest.approx([valid.mean(), *np.percentile(valid, PERCENTILES)], 1e-10)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "f2", "f4", "f8", "u4"])
@pytest.mark.parametrize("channels", [1, 2, 3, 5, 37])
def test_statistics_of_each_channel(texel, tmp_path, dtype, channels):
    random = np.random.default_rng(channels)
    shape = (2, 41, 53, channels)
    if dtype[0] == "f":
        samples = random.normal(3, 100, shape).astype(dtype)
        samples[0, 5, 7:10, 0] = np.nan, np.inf, -np.inf
    else:
        samples = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    np.save(tmp_path / "in.npy", samples)
    check(texel, "--axes phwc in.npy", samples.reshape(-1, channels))


def test_statistics_of_pages_of_several_types(texel, tmp_path):
    tops = (200, "u1"), (60000, "u2")
    pages = [np.random.default_rng(0).integers(0, top, (40, 50), t) for top, t in tops]
    for page in pages:
        tifffile.imwrite(tmp_path / "in.tif", page, append=True)
    check(texel, "in.tif", np.concatenate(pages).reshape(-1, 1))
