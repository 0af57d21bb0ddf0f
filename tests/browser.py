"""Headless Chromium, offline, looking at one report."""

import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

SETTLED = """
const done = arguments[0];
const poll = () => requestAnimationFrame(() => {
  const tiles = [...(viewer.images?.tiles.values() ?? [])];
  const shown = viewer.images ? viewer.images.rank === state.chosen : !byId("notice").hidden;
  shown && !viewer.frame && tiles.every((tile) => !tile || tile.ready) ? done() : poll();
});
poll();
"""


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.driver.get(path.as_uri())
        self.settle()

    def settle(self):
        self.driver.execute_async_script(SETTLED)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def wait_for(self, condition):
        WebDriverWait(self.driver, 60, poll_frequency=0.05).until(lambda _: condition())

    def act(self, chain):
        chain(ActionChains(self.driver, duration=0)).perform()
        self.settle()

    def click(self, selector):
        self.act(lambda chain: chain.click(self.find(selector)))

    def press(self, keys):
        self.act(lambda chain: chain.send_keys(keys))

    def point(self, x, y):
        """The offsets are from the centre of the stage."""
        self.act(lambda chain: chain.move_to_element_with_offset(self.find("#canvas"), x, y))

    def drag(self, selector, x, y):
        self.act(lambda chain: chain.drag_and_drop_by_offset(self.find(selector), x, y))

    def scroll(self, selector, pixels):
        origin = ScrollOrigin.from_element(self.find(selector))
        self.act(lambda chain: chain.scroll_from_origin(origin, 0, pixels))

    def stage(self):
        picture = Image.open(io.BytesIO(self.find("#canvas").screenshot_as_png))
        return np.asarray(picture.convert("RGB")).astype(int)

    def complaints(self):
        return [e["message"] for e in self.driver.get_log("browser") if e["level"] == "SEVERE"]


@contextmanager
def chromium(width=1440, height=900):
    browser, driver_path = shutil.which("chromium"), shutil.which("chromedriver")
    if not browser or not driver_path:
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for argument in (
        "--headless",
        "--no-sandbox",  # it cannot start as root in a container otherwise
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as driver:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        driver.set_script_timeout(120)
        yield Page(driver)
