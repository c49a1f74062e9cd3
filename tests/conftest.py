import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real test data, which is not part of the project."""
    if not (folder := os.environ.get("SCROLLKIT_TEST_DATA")):
        pytest.skip("SCROLLKIT_TEST_DATA doesn't name a folder of real test data")
    return Path(folder)


@pytest.fixture
def scrollkit():
    """Run the command line in this process: `scrollkit("ink", "info", path)` gives click's result."""
    from click.testing import CliRunner

    from scrollkit.cli.main import main

    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
