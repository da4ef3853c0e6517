import pytest


@pytest.fixture(autouse=True)
def data_folder(no_models):
    """A batch keeps its masks there."""
    return no_models
