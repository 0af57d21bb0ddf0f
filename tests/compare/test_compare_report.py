"""The report, used in a browser as a person would."""

import numpy as np
import pytest

from browser import chromium
from comparing import compare, save_trees, spheres
from pictures import noise, seeded

HOSTILE = "<img src=x onerror=\"document.title='owned'\"><!--<script>&amp;\u2028</script>.png"


@pytest.fixture(scope="module")
def running_browser():
    with chromium() as page:
        yield page


@pytest.fixture
def page(running_browser):
    yield running_browser
    assert not running_browser.complaints()


def halves(left, right):
    image = np.empty((200, 300, 3), np.uint8)
    image[:, :150], image[:, 150:] = left, right
    return image


def show_trees(texel, page, pairs, options=""):
    save_trees(texel.folder, pairs)
    texel("compare expected actual --report report.html", options, status=1)
    page.open(texel.folder / "report.html")


def show_pair(texel, page, expected, actual, options=""):
    compare(texel, expected, actual, f"--report report.html {options}")
    page.open(texel.folder / "report.html")


def colour(page, dx=0, dy=0):
    stage = page.stage()
    return pytest.approx(list(stage[stage.shape[0] // 2 + dy, stage.shape[1] // 2 + dx]), abs=1)


def test_worst_first_and_filters(texel, page):
    part = spheres()[100:200, 100:260]
    pairs = {
        "a.png": (part, part),
        "b.png": (part | 1, part),
        "c.png": (part, np.roll(part, 1, 1)),
        "d.png": (part, part[::-1]),
        "e.png": (None, part),
    }
    show_trees(texel, page, pairs, "--tolerance 1")
    assert page.texts(".row bdi") == ["d.png", "c.png", "e.png", "b.png", "a.png"]
    assert page.texts(".cause b") == ["upside down"]
    for name in "ceba":
        page.press("j2341")
        assert page.texts("#name") == [f"{name}.png"]
        assert not page.find("#notice").is_displayed()
    page.click("[data-filter=within]")
    assert page.texts(".row bdi") == page.texts("#name") == ["b.png"]
    page.click("[data-filter=all]")
    page.press("/shift\n")
    assert page.texts(".row bdi") == page.texts("#name") == ["c.png"]


def test_a_hostile_name_is_text(texel, page):
    show_trees(
        texel, page, {HOSTILE: (spheres(), spheres()[::-1]), "b.png": (spheres(), spheres())}
    )
    assert page.texts("#name") == [HOSTILE] and page.texts(".row bdi") == [HOSTILE, "b.png"]
    assert HOSTILE in page.texts("#about")[0]
    assert not page.texts("img") and page.driver.title != "owned"


def test_views_exposure_channels_and_theme(texel, page):
    red, blue, grey = [100, 20, 30], [10, 40, 120], [50, 50, 50]
    show_pair(texel, page, halves(red, grey), halves(blue, grey))
    third = page.stage().shape[1] // 3
    assert (colour(page, -third - 40), colour(page, -40)) == (red, blue)

    page.click("[data-mode=swipe]")
    assert colour(page, -60, 50) == red
    page.drag("#divider", -120, 0)
    assert colour(page, -60, 50) == blue

    page.press("3")
    for shown in (red, blue, red):
        page.wait_for(lambda shown=shown: colour(page, -60) == shown)

    page.click("[data-mode=heat]")
    assert (colour(page, -60), colour(page, 60)) == ([252, 253, 191], [6, 6, 10])

    page.press("1]")
    assert colour(page, -40) == [20, 80, 240]
    page.click("[data-channel='1']")
    assert colour(page, -40) == [80, 80, 80]
    page.press("[c")
    assert colour(page, -40) == [120, 120, 120]

    before = page.find("body").value_of_css_property("background-color")
    page.click("#theme")
    assert page.find("body").value_of_css_property("background-color") != before


@pytest.mark.parametrize("type_name", ["u8", "u16", "i32", "f32", "f64"])
def test_true_values_under_the_pointer(texel, page, type_name):
    expected = noise(seeded("values", type_name), type_name, 150, 300, 3)
    actual = expected.copy()
    actual[140, 270] = expected[0, 0]
    show_pair(texel, page, expected, actual)

    def assert_values_at(x, y):
        assert page.texts("#position") == [f"{x}, {y}"]
        for role, samples in (("expected", expected), ("actual", actual)):
            shown = np.array(page.texts(f"#{role}-values td")).astype(samples.dtype)
            assert list(shown) == list(samples[y, x])

    page.press("w")
    assert_values_at(270, 140)
    third = page.stage().shape[1] // 3
    page.point(-third + 56, -56)
    assert_values_at(271, 139)
    page.drag("#canvas", 112, 56)
    page.point(third, 0)
    assert_values_at(268, 139)
    page.press("0")
    page.point(-149, 0)
    assert_values_at(*map(int, page.texts("#position")[0].split(",")))


def test_zoom_goes_down_to_sharp_texels(texel, page):
    checks = (np.indices((500, 500)).sum(axis=0) % 2 * 255).astype(np.uint8)
    show_pair(texel, page, checks, 255 - checks)
    page.press("2")
    for _ in range(3):
        page.scroll("#canvas", -240)
    assert 600 < int(page.texts("#zoom")[0].rstrip("%")) < 1400
    assert set(np.unique(page.stage()[100:300, 100:400])) == {0, 255}


def test_the_size_is_kept_and_absent_values_are_marked(texel, page):
    expected = noise(seeded("budget"), "u16", 1500, 2000) // 2
    actual = expected.copy()
    actual[1400, 1900] += 7
    show_pair(texel, page, expected, actual, "--report-size 400K")
    assert 200 << 10 < (texel.folder / "report.html").stat().st_size <= 400 << 10
    page.point(0, 0)
    assert "absent" in page.texts("#values")[0]
    page.press("w")
    assert page.texts("#actual-values td") == [str(actual[1400, 1900])]


def test_a_thousand_pairs(texel, page):
    black = np.zeros((4, 4), np.uint16)
    show_trees(texel, page, {f"{n}.npy": (black, black + n) for n in range(1000)})
    assert page.texts("#name") == ["999.npy"] and len(page.texts(".row")) < 40
    page.scroll("#list", 100000)
    page.wait_for(lambda: "0.npy" in page.texts(".row bdi"))
    page.click("[title='1.npy']")
    page.point(0, 0)
    assert page.texts("#actual-values td") == ["1"]


def test_other_shapes_and_many_channels(texel, page):
    bands = noise(seeded("bands"), "u8", 140, 200, 9)
    show_pair(texel, page, bands, bands[:100, :, :7].astype(np.uint16) * 257)
    page.press("4cccccc+++2")
    page.point(-40, 0)
    x, y = map(int, page.texts("#position")[0].split(","))
    assert page.texts("#actual-values td") == [f"{v} ({v * 257})" for v in bands[y, x, :7].tolist()]
    assert page.find("#channels select").get_attribute("value") == "5"


def test_no_frame_shows_the_canvas_stretched(texel, page):
    show_pair(texel, page, spheres(), spheres()[::-1])
    drawn, shown = page.driver.execute_async_script("""
        const canvas = document.getElementById("canvas"), done = arguments[0];
        canvas.style.height = "123px";
        new ResizeObserver(() => done([canvas.height, 123 * devicePixelRatio])).observe(canvas);
    """)
    assert drawn == round(shown)
