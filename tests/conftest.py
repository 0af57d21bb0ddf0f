import os

import pytest

pytest.register_assert_rewrite("batches", "harness", "jobs", "pictures")

from harness import BINARY, SHARED, Texel  # noqa: E402

BINDINGS = ["array", "pitch", "linear"]

# A sanitizer's default status is 1, which a test of bad input would take for a clean refusal.
for sanitizer in ("ASAN", "UBSAN", "TSAN"):
    os.environ[f"{sanitizer}_OPTIONS"] = "exitcode=99:" + os.environ.get(f"{sanitizer}_OPTIONS", "")


def pytest_addoption(parser):
    parser.addoption("--device", help="give -d DEVICE to every command, such as gpu or gpu:1")
    parser.addoption("--bind", choices=BINDINGS, help="give --bind to every command")


@pytest.fixture(scope="session")
def binary():
    if not BINARY.is_file():
        pytest.fail(f"{BINARY} is not there: build it, or set TEXEL")
    return BINARY


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("TEXEL_SHARED does not name the folder of public test files")
    return SHARED


@pytest.fixture(scope="session")
def gpu(binary, tmp_path_factory):
    """Skips the test unless texel can use a GPU."""
    folder = tmp_path_factory.mktemp("gpu")
    (folder / "dot.raw").write_bytes(b"\0")
    done = Texel(folder)("copy -d gpu --raw 1x1x1:u8 dot.raw -o dot.npy", status=None)
    if done.returncode == 2:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stderr


@pytest.fixture
def texel(binary, tmp_path, request):
    """Runs texel in the test's own empty folder, on the device that pytest was given."""
    device, binding = request.config.getoption("--device"), request.config.getoption("--bind")
    if device and device.startswith("gpu"):
        request.getfixturevalue("gpu")
    options = (*(("-d", device) if device else ()), *(("--bind", binding) if binding else ()))
    return Texel(tmp_path, options)


@pytest.fixture(params=["cpu", *BINDINGS])
def bound_texel(binary, tmp_path, request):
    """Like `texel`, but once on the CPU and once on the GPU with each binding."""
    if request.param == "cpu":
        return Texel(tmp_path, ("-d", "cpu"))
    request.getfixturevalue("gpu")
    return Texel(tmp_path, ("-d", "gpu", "--bind", request.param))
