"""Makes the pictures in docs/compare.md: python tests/images/make_compare_pictures.py"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "bench")]

from browser import chromium  # noqa: E402
from compare_mistakes import each_channel, plant  # noqa: E402
from comparing import save_trees, spheres  # noqa: E402
from harness import Texel  # noqa: E402
from pictures import seeded  # noqa: E402

MISTAKES = {
    "upload/pitched.png": "pitch",
    "tonemap/srgb.png": "gamma",
    "blur/gaussian.png": "border",
    "launch/blocks-32.png": "unwritten",
    "resize/corners.png": "scale",
    "pack/to-8-bits.png": "rounding",
}


def pairs():
    image = spheres()[:300, :420]
    planted = {name: plant(kind, image, seeded(name)) for name, kind in MISTAKES.items()}
    found = {name: (case.expected, case.actual) for name, case in planted.items()}
    found["readback/opengl.png"] = image, image[::-1, :, ::-1]
    found["resize/linear.png"] = (
        image,
        each_channel(image, lambda p: ndimage.shift(p, 0.5, order=1, mode="nearest")),
    )
    found |= {
        f"{name}.png": (image, image ^ (image % 7 == 0)) for name in ("resize/cubic", "warp/rotate")
    }
    return found | {f"copy/{name}.png": (image, image) for name in ("array", "linear", "pitch")}


with tempfile.TemporaryDirectory() as name, chromium(1440, 780) as page:
    folder, docs = Path(name), ROOT / "docs" / "pictures"
    save_trees(
        folder, {key: tuple(map(np.ascontiguousarray, pair)) for key, pair in pairs().items()}
    )
    texel = Texel(folder)
    texel("compare expected actual --tolerance 1 --report report.html", status=1)
    pitched = "expected/upload/pitched.png actual/upload/pitched.png"
    texel("compare", pitched, "-o", docs / "compare-picture.png", status=1)
    page.open(folder / "report.html")
    page.click("[title='resize/linear.png']")
    page.press("t+")
    page.point(-330, 40)
    page.driver.save_screenshot(docs / "compare-report.png")
    for path in docs.glob("compare-*.png"):
        texel("copy --compress best --channels 0,1,2 --in-place", path, "-o", path)
