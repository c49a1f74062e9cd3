"""Beside real nnU-Net v2: a round trip through the study, and the speed of prediction.

Run it in an environment of its own, with scrollkit, psutil and nnunetv2==2.6.0 (later ones need torchvision):

    python benchmarks/ink_nnunet.py round-trip NEW_FOLDER
    python benchmarks/ink_nnunet.py speed NEW_FOLDER [--device cuda]
"""

import json
import os
import shlex
import sys
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
import torch
from measure import measured

from scrollkit import ink
from scrollkit.core.device import pick_device


def point_nnunet_at(folder: Path) -> None:
    """nnU-Net reads these when it is first imported."""
    os.environ.update({f"nnUNet_{kind}": str(folder / f"nnUNet_{kind}") for kind in ("raw", "preprocessed", "results")})
    os.environ.update(nnUNet_n_proc_DA="0", nnUNet_def_n_proc="1", nnUNet_compile="false")
    os.chdir(folder)


def run(line: str) -> None:
    """Run one of nnU-Net's commands in this process, which spares its long start."""
    words = shlex.split(line)
    # Each command sets torch's threads, which torch allows only once.
    with patch.object(sys, "argv", words), patch("torch.set_num_interop_threads"), patch("torch.set_num_threads"):
        entry_points(group="console_scripts")[words[0]].load()()


@click.group(help=__doc__)
def main() -> None:
    pass


_folder = click.argument("folder", type=click.Path(resolve_path=True, path_type=Path))


@main.command()
@_folder
def round_trip(folder: Path) -> None:
    """Run the export's own commands, with each training cut to three iterations, and score the predictions."""
    samples = ink.simulate(4, size=64, groups=1)
    samples[0] = replace(samples[0], known=np.tri(64, dtype=bool))
    script = ink.export_nnunet(samples, folder, factors=[2], folds=2)
    point_nnunet_at(folder)
    from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

    initialize = nnUNetTrainer.initialize

    def briefly(trainer: nnUNetTrainer) -> None:
        trainer.num_epochs, trainer.num_iterations_per_epoch, trainer.num_val_iterations_per_epoch = 1, 3, 1
        initialize(trainer)

    with patch.object(nnUNetTrainer, "initialize", briefly):
        for line in script.read_text().splitlines():
            if line.startswith("nnUNetv2_"):
                line = line.replace("$TRAIN_OPTIONS", "-device cpu").replace(
                    "$PREDICT_OPTIONS", "-device cpu -npp 1 -nps 1"
                )
                run(line + " -np 1 -npfp 1" * line.startswith("nnUNetv2_plan"))
    study = ink.score_nnunet(samples, folder, folder / "study")
    cases = json.loads((folder / "export.json").read_text())["cases"]
    print(study, study.scores.query("experiment != 'missing_pixels'").iloc[:, :9].round(3).to_string(), sep="\n")
    print(f"{len(list(folder.glob('predictions/*/*/*.npz')))} predictions for {len(cases)} cases and 2 conditions")


@main.command()
@_folder
@click.option("--device", default="cpu", help="cpu, cuda or auto.")
def speed(folder: Path, device: str) -> None:
    """Time the network that nnU-Net plans for 1024 × 1024 maps: untrained, with overlapping tiles, no mirroring."""
    samples, target = ink.simulate(3, size=1024, groups=1), pick_device(device)
    ink.export_nnunet(samples, folder, factors=[1], folds=2)
    point_nnunet_at(folder)
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
    from nnunetv2.utilities.get_network_from_plans import get_network_from_plans
    from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

    run("nnUNetv2_plan_and_preprocess -d 501 -c 2d --no_pp -npfp 1")
    dataset = next(folder.glob("nnUNet_preprocessed/*"))
    plans = PlansManager(str(dataset / "nnUNetPlans.json"))
    plan = plans.get_configuration("2d")
    architecture = plan.network_arch_class_name, plan.network_arch_init_kwargs, plan.network_arch_init_kwargs_req_import
    network = get_network_from_plans(*architecture, 1, 2, deep_supervision=False)
    peer = nnUNetPredictor(use_mirroring=False, device=target, allow_tqdm=False)
    description = json.loads((dataset / "dataset.json").read_text())
    peer.manual_initialization(network, plans, plan, None, description, "nnUNetTrainer", None)
    heightmap = ink.simulate(1, size=2048, seed=1)[0].heightmap
    image = torch.tensor(ink.to_uint16(ink.telea_fill(heightmap.heights)) / 65535).float()[None, None]
    print(f"nnU-Net: {sum(weights.numel() for weights in network.parameters()):,} weights, tiles of {plan.patch_size}")
    peer.predict_sliding_window_return_logits(image[..., :1024, :1024])  # The first call pays for loading kernels.
    with measured(f"nnU-Net on {target}, 4.2 megapixels, network alone", target) as theirs:
        peer.predict_sliding_window_return_logits(image)
    for maps in (samples, ink.simulate(2)):
        model = ink.train(maps, steps=2, device=device)
        model.predict(maps[0].heightmap, device=device)
        with measured(f"scrollkit on {target} with cells of {model.cell}, preprocessing included", target) as ours:
            model.predict(heightmap, device=device)
        print(f"  {theirs.wall / ours.wall:.1f} times as fast, in {theirs.cpu / ours.cpu:.1f} times less CPU time")


if __name__ == "__main__":
    main()
