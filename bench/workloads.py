"""What is timed. The peers import this too, so it stays light."""

from typing import Literal, NamedTuple


class Workload(NamedTuple):
    """Files of one kind, and what is done to each."""

    content: Literal["photo", "frame", "terrain", "scan", "palette", "cutout"]
    size: tuple[int, int]
    encoding: str  # of the input
    output: Literal["png", "deflate", "tiled", "plain"]  # the last three are TIFF
    operation: Literal["copy", "resize", "rotate", "gradient"] = "copy"
    amount: float = 1  # the scale, or degrees clockwise
    share: float = 0  # of the batch size; there is always one file

    @property
    def output_suffix(self) -> str:
        return ".png" if self.output == "png" else ".tif"

    def texel_command(self) -> list[str]:
        return {
            "copy": ["copy", "--format", "png" if self.output == "png" else "tiff"],
            "resize": ["resize", "-s", f"{self.amount * 100:g}%", "-f", "lanczos3"],
            "rotate": ["warp", "--rotate", f"{self.amount:g}", "-f", "cubic"],
            "gradient": ["gradient"],
        }[self.operation]


TILE = 512

JOBS = {
    "small": Workload("photo", (768, 512), "png", "png", "resize", 0.5),
    "thumbs": Workload("photo", (2048, 1536), "png", "png", "resize", 0.25, share=1),
    "frames": Workload("frame", (2048, 2048), "strips", "deflate", "resize", 0.25, share=1),
    "convert": Workload("frame", (2048, 2048), "plain", "png", share=1),
    "enlarge": Workload("photo", (768, 512), "png", "png", "resize", 4, share=1),
    "rotate": Workload("photo", (6144, 4096), "png", "png", "rotate", 7),
    "big": Workload("photo", (12288, 8192), "tiled", "tiled", "resize", 0.5),
    "gradient": Workload("terrain", (8192, 8192), "plain", "plain", "gradient"),
}

PAGE = (2048, 1536)
ENCODINGS = {
    "lzw": Workload("photo", PAGE, "lzw", "png", share=1 / 4),
    "packbits": Workload("photo", PAGE, "packbits", "png", share=1 / 4),
    "zstd": Workload("photo", PAGE, "zstd", "png", share=1 / 4),
    "g4": Workload("scan", (2480, 3508), "g4", "png", share=1),
    "planar": Workload("photo", PAGE, "planar", "png", share=1 / 4),
    "one-strip": Workload("photo", PAGE, "one-strip", "png", share=1 / 4),
    "pages": Workload("frame", (1024, 1024), "pages", "deflate", share=1 / 8),
    "palette": Workload("palette", PAGE, "png", "deflate", share=1 / 4),
    "rgba": Workload("cutout", PAGE, "png", "deflate", share=1 / 4),
    "png16": Workload("frame", PAGE, "png", "deflate", share=1 / 4),
}

WORKLOADS = JOBS | ENCODINGS
SUITES = {"jobs": JOBS, "encodings": ENCODINGS}
