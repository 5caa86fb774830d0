"""Turns by any angle and small affine changes, against scipy and against exact turns."""

import math

import numpy as np
import pytest
import torch
from scipy import ndimage

from gdlbench.domains.grids import warping
from gdlbench.domains.grids.signal import Images
from gdlbench.domains.grids.warping import Rotation, affine

pytestmark = pytest.mark.usefixtures("seeded")


def test_a_right_angle_is_a_quarter_turn():
    x = torch.randint(256, (4, 6, 6, 3), dtype=torch.uint8)
    turned = Rotation().act(torch.arange(4) * math.pi / 2, Images(x)).values
    assert torch.equal(turned, torch.stack([x[turns].rot90(turns) for turns in range(4)]))


def test_an_oblong_image_turns_without_distortion():
    x, angles = torch.rand(3, 8, 14, 2, dtype=torch.float64), torch.tensor([20.0, 135, 300])
    turned = Rotation().act(angles.double().deg2rad(), Images(x)).values
    for image, angle, ours in zip(x.numpy(), angles.tolist(), turned, strict=True):
        plain = ndimage.rotate(image, angle, reshape=False, order=1, mode="grid-constant")
        np.testing.assert_allclose(ours, plain, atol=1e-12)


def test_stored_bytes_turn_in_chunks_as_floats_do_at_once(monkeypatch):
    stored = Images(torch.randint(256, (11, 8, 8, 1), dtype=torch.uint8))
    angles = Rotation().draw(stored)
    plain = Rotation().act(angles, stored.presented())
    monkeypatch.setattr(warping, "CHUNK_NUMBERS", 200)
    turned = Rotation().act(angles, stored)
    assert turned.values.dtype == torch.uint8
    assert turned.presented().gap(plain) < 0.51 / 255


def test_angles_cover_the_circle():
    angles = Rotation().draw(Images(torch.zeros(4000, 1, 1, 1)))
    assert angles.histc(8, 0, 2 * math.pi).min() > 420


def test_affine_changes_are_small_and_differ_between_images():
    line = torch.arange(32.0) - 15.5
    places = torch.cartesian_prod(line, line).view(1, 32, 32, 2).repeat(200, 1, 1, 1)
    moves = affine(Images(places)).values - places
    centre = moves[:, 15:17, 15:17].mean((1, 2))
    assert 0.9 < centre.abs().max() < 1.3
    assert centre.std(0).min() > 0.4
    reach = (moves[:, 15:17, 25:27].mean((1, 2)) - centre).norm(dim=1) / 10
    assert 0.15 < reach.max() < 0.25


def test_affine_changes_keep_a_white_background_white():
    torch.testing.assert_close(
        affine(Images(torch.ones(5, 8, 8, 3))).values, torch.ones(5, 8, 8, 3)
    )


def test_no_model_can_claim_a_rotation(cli):
    done = cli("train", "data=digits", "model=p4", "model.claims=[rotation]", "logger=none")
    assert done.status == 2
    assert "no model can claim" in done.err
