"""The 14 simulated maps that the ink figures are measured on. Their generator comes with the test data."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import real_data

SEED = 1  # the detector was developed on seed 0


@contextmanager
def yardstick(given: str | None = None) -> Iterator[Path]:
    """The folder that was `given`, or else a new set from `tools/make_ink_set.py` beside SCROLLKIT_TEST_DATA."""
    if given:
        yield Path(given)
        return
    generator = real_data().resolve().parent / "tools" / "make_ink_set.py"
    if not generator.exists():
        raise SystemExit(f"{generator} is missing. Give a folder of labelled heightmaps instead.")
    with TemporaryDirectory() as folder:
        subprocess.run([sys.executable, generator, folder, "--seed", str(SEED)], check=True)
        yield Path(folder)
