"""Pretrained backbones. A file of random weights stands in for the download, but for real data."""

import sys

import pytest
import timm
import torch
from own_files import QUICK, image_folders, words
from PIL import Image
from safetensors.torch import save_file

import gdlbench

NAME = "test_resnet"


def with_weights(model):
    network = timm.create_model(NAME).eval()
    save_file(network.state_dict(), "weights.safetensors")
    own = f"model={model}", f"model.backbone={NAME}", "model.weights=weights.safetensors"
    return network, words("grids", image_folders("d"), *own, "model.resolution=16", *QUICK)


@pytest.mark.parametrize(("model", "stays"), [("pretrained", True), ("finetuned", False)])
def test_a_frozen_backbone_keeps_its_weights_and_statistics(model, stays):
    network, settings = with_weights(model)
    run = gdlbench.train(*settings)
    kept = gdlbench.load(run).fits[0].network.invariant.network.state_dict()
    assert all(torch.equal(value, network.state_dict()[k]) for k, value in kept.items()) == stays


def test_it_sees_images_as_in_its_own_training():
    network, settings = with_weights("pretrained")
    run = gdlbench.train(*settings)
    Image.new("RGB", (16, 16), (200, 90, 10)).save("a.png")
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    hidden = network.forward_features(prepare(Image.open("a.png"))[None])
    expected = network.forward_head(hidden, pre_logits=True).detach().numpy()
    assert gdlbench.embed(run, "a.png") == pytest.approx(expected, abs=1e-4)


def test_without_the_extra_or_the_network_the_error_says_what_to_do(cli, cli_cold, monkeypatch):
    command = "train", *words("grids", image_folders("d"), "model=pretrained", *QUICK)
    done = cli_cold(*command, HF_HUB_OFFLINE="1", HF_HOME="empty", HF_HUB_CACHE="empty")
    assert (done.status, "model.weights=FILE" in done.err) == (2, True)
    monkeypatch.setitem(sys.modules, "timm", None)
    assert ".[photos]" in cli(*command).err
