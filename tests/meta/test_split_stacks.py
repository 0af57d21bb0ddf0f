"""Each file of a split OME stack describes its own plane, and nothing of the others."""

import numpy as np
import tifffile


def test_a_split_stack_keeps_each_planes_own_description(texel, tmp_path):
    with tifffile.TiffWriter(tmp_path / "plain.tif", ome=True) as tiff:
        for well in range(3):
            planes = {"DeltaT": [100 * well + z for z in range(40)]}
            described = {"axes": "ZYX", "Name": f"well {well}", "Plane": planes}
            tiff.write(np.full((40, 5, 6), well, np.uint8), metadata=described)
    indented = tifffile.tiffcomment(tmp_path / "plain.tif").replace("><", ">\n    <")
    tifffile.tiffcomment(tmp_path / "plain.tif", indented)

    texel("copy --name {page}.tif plain.tif -o split/")
    outputs = sorted((tmp_path / "split").glob("*.tif"), key=lambda path: int(path.stem))
    assert len(outputs) == 120
    for page, path in enumerate(outputs):
        text = tifffile.tiffcomment(path)
        image = tifffile.xml2dict(text)["OME"]["Image"]
        well, z = divmod(page, 40)
        assert image["Name"] == f"well {well}"
        assert image["Pixels"]["Plane"] == {
            "TheC": 0,
            "TheZ": 0,
            "TheT": 0,
            "DeltaT": 100 * well + z,
        }
        assert text.count("\n") < 20
