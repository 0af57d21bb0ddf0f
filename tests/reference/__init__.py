"""texel's sampling rules in plain double precision, written from their definitions alone.

Each step is a dataclass with `command`, its words on the command line, and `apply`, which takes
a Field and gives the Field that texel must compute.
"""

from .field import ADDRESSES, FILTERS, INTERPOLATING, WEIGHTED_FILTERS, Field, address
from .gradient import KINDS, Gradient
from .resize import Resize
from .warp import Affine, Map, Perspective, Rotate, Sample, Translate

__all__ = [
    "ADDRESSES",
    "FILTERS",
    "INTERPOLATING",
    "KINDS",
    "WEIGHTED_FILTERS",
    "Affine",
    "Field",
    "Gradient",
    "Map",
    "Perspective",
    "Resize",
    "Rotate",
    "Sample",
    "Translate",
    "address",
]
