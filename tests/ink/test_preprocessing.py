import cv2
import numpy as np
import pytest

from scrollkit import InputError, ink
from scrollkit.ink.algorithms.channels import channel_count, channels
from scrollkit.ink.algorithms.levelling import clean

Y, X = np.mgrid[:67, :101]
PLANE = 40 + 0.3 * X - 0.7 * Y


def test_telea_fill_is_opencvs_on_a_robust_copy(samples):
    heights = samples[0].heightmap.heights
    valid, filled = np.isfinite(heights), ink.telea_fill(heights)
    assert filled[valid].tobytes() == heights[valid].tobytes()
    low, high = np.nanpercentile(heights, [0.5, 99.5])
    copy = np.rint(np.nan_to_num((heights - low) / (high - low)).clip(0, 1) * 255).astype(np.uint8)
    expected = cv2.inpaint(copy, np.uint8(~valid), 3, cv2.INPAINT_TELEA) / 255 * (high - low) + low
    np.testing.assert_allclose(filled[~valid], expected[~valid])
    np.testing.assert_allclose(ink.telea_fill(heights * 1e-6 + 3), filled * 1e-6 + 3, rtol=0, atol=1e-12)


@pytest.mark.parametrize("factor", [1, 2, 3, 4, 6, 8, 10, 16, 32])
@pytest.mark.parametrize("optics", [None, ink.Optics(blur=2)])
def test_a_tilted_plane_comes_back_unmoved(factor, optics):
    holed = np.where((X == 50) & (Y == 30) & (factor > 1), np.nan, PLANE)
    back = ink.degrade(ink.Heightmap(holed, 0.5), factor, native_grid=True, optics=optics)
    np.testing.assert_allclose(back.heights, PLANE, atol=1e-6)


def test_the_return_is_bilinear():
    coarse = np.random.default_rng(0).random((5, 7))
    expected = cv2.resize(coarse, None, fx=4, fy=4, interpolation=cv2.INTER_LINEAR)
    np.testing.assert_allclose(ink.to_native_grid(coarse, 4, (20, 28))[2:-2, 2:-2], expected[2:-2, 2:-2], atol=1e-6)


def test_the_papers_order(samples):
    heightmap = samples[0].heightmap
    means = ink.telea_fill(heightmap.heights).reshape(32, 4, 32, 4).mean(axis=(1, 3))
    coarse, binned = (ink.degrade(heightmap, 4, binned=flag, preprocessing="paper") for flag in (False, True))
    np.testing.assert_allclose(coarse.heights, means)
    assert coarse.pixel_size == pytest.approx((2.8, 2.8))
    assert abs(binned.heights - means).max() <= 1.4
    assert np.diff(np.unique(binned.heights)).min() == pytest.approx(2.8)
    image = ink.to_uint16(binned.heights)
    assert (image.dtype, image.min(), image.max()) == (np.uint16, 0, 65535)


def test_optics_blur_and_add_seeded_noise():
    wave = ink.Heightmap(np.sin(2 * np.pi * np.mgrid[:120, :120][1] / 24), 1)
    # A Gaussian of this FWHM passes exp(-(pi * FWHM / wavelength)^2 / (4 ln 2)) of a wave.
    passed = ink.degrade(wave, 3, optics=ink.Optics(blur=2)).heights[:, 8:-8].std() * np.sqrt(2)
    assert passed == pytest.approx(np.exp(-((np.pi * 6 / 24) ** 2) / (4 * np.log(2))), rel=0.01)
    flat, noisy = ink.Heightmap(np.zeros((120, 120)), 1), ink.Optics(noise_um=0.3)
    once, again = (ink.degrade(flat, 2, optics=noisy, seed=5).heights for _ in range(2))
    assert once.std() == pytest.approx(0.3, rel=0.05)
    np.testing.assert_array_equal(once, again)


@pytest.mark.parametrize("factor", [0, 2.5, 100])
def test_bad_factors(factor):
    with pytest.raises(InputError, match="factor"):
        ink.degrade(ink.Heightmap(PLANE, 1), factor)


def test_cleaning_removes_spikes_and_wide_holes():
    heights = PLANE + np.random.default_rng(0).normal(0, 0.1, PLANE.shape)
    heights[::9, ::7], heights[20:50, 30:70] = 3e38, np.nan
    surface, sound = clean(heights)
    assert abs(surface).max() < 0.6
    np.testing.assert_array_equal(sound, heights < 1e3)


@pytest.mark.parametrize("preprocessing", ["levelled", "paper"])
@pytest.mark.parametrize("cell", [1, 2, 4, 8])
def test_channels_of_awkward_maps(preprocessing, cell):
    lonely = np.where((X == 3) & (Y == 3), 1.0, np.nan)
    for heights in (PLANE, PLANE[:2, :3], 0 * PLANE, lonely, np.floor(PLANE / 30)):
        seen = channels(heights, preprocessing, cell)
        assert seen.shape == (*np.ceil(np.divide(heights.shape, cell)), channel_count(preprocessing, cell))
        assert abs(seen).max() < 1000
