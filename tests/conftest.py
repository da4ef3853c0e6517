import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def inpainter():
    from daftgan_core import Inpainter

    return Inpainter(device="cpu")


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
