import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def data_folder(monkeypatch, tmp_path_factory):
    """No test writes to the user's own."""
    folder = str(tmp_path_factory.mktemp("data"))
    monkeypatch.setenv("XDG_DATA_HOME", folder)
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", folder)


@pytest.fixture(scope="session")
def inpainter():
    from daftgan_core import Inpainter

    return Inpainter(device="cpu")


@pytest.fixture(scope="session")
def small_pipeline(tmp_path_factory):
    from tests import small_models

    return small_models.pipeline_folder(tmp_path_factory.mktemp("pipeline"))


@pytest.fixture
def daftgan(capsys):
    """Run the command line. Returns its exit status and standard error."""
    from daftgan_core.cli.main import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, capsys.readouterr().err

    return run


@pytest.fixture
def no_models(monkeypatch, tmp_path):
    """As on a computer where nothing has been downloaded. Returns the folder that downloads go to."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path / "data"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "data" / "daftgan"


@pytest.fixture
def hub(monkeypatch, no_models):
    from tests.hub import Hub

    with Hub() as hub:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield hub


@pytest.fixture
def faked(monkeypatch):
    """Makes every fill in this process use the fake engine. Returns an Inpainter that does."""
    from daftgan_core import Inpainter
    from daftgan_core.batch import work
    from daftgan_core.engines import catalogue
    from tests.fakes import FakeEngine

    monkeypatch.setattr(catalogue, "open_engine", lambda *choice: FakeEngine())
    work.load.cache_clear()
    yield Inpainter()
    work.load.cache_clear()
