import numpy as np
import pytest
from PIL import Image

from scrollkit import ink


@pytest.fixture(scope="session")
def samples():
    return ink.simulate(6, size=128)


@pytest.fixture(scope="session")
def model(samples):
    """Trained on all but the last two samples."""
    return ink.train(samples[:4], steps=80)


@pytest.fixture(scope="session")
def write_folder():
    """Write samples as the paper's dataset has them."""

    def write(root, samples):
        for sample in samples:
            folder = root / "data" / sample.group
            folder.mkdir(parents=True, exist_ok=True)
            (dy, dx), heights = sample.heightmap.pixel_size, sample.heightmap.heights
            with (folder / f"{sample.name}.txt").open("w", newline="\r\n") as file:
                file.write("".join(f";{column * dx:.4f}" for column in range(heights.shape[1])) + "\n")
                np.savetxt(file, np.c_[np.arange(len(heights)) * dy, heights], "%.4f", ";", ";\n")
            Image.fromarray(sample.mask).save(folder / f"{sample.name}_label.png")
        return root

    return write
