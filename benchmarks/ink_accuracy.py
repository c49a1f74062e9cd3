"""Held-out Dice of the default detector: python benchmarks/ink_accuracy.py {set [FOLDER], potholes, traces}"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from ink_yardstick import yardstick
from measure import measured, real_data

from scrollkit import ink

Split = tuple[list[ink.Sample], list[ink.Sample]]


def by_group(samples: list[ink.Sample]) -> dict[str, Split]:
    groups = sorted({sample.group for sample in samples})
    return {
        group: ([s for s in samples if s.group != group], [s for s in samples if s.group == group]) for group in groups
    }


def by_trace(traces: list[str]) -> dict[str, Split]:
    splits = {}
    for trace in traces:
        maps = ink.simulate(12, size=512, trace=trace, seed=7)
        if trace == "none":  # letters lie in the middle of their maps, which would be a clue
            shifts = np.random.default_rng(0).integers(512, size=(len(maps), 2))
            maps = [
                replace(one, mask=np.roll(one.mask, shift, (0, 1))) for one, shift in zip(maps, shifts, strict=True)
            ]
        splits[trace] = maps[:8], maps[8:]
    return splits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["set", "potholes", "traces"])
    parser.add_argument("folder", nargs="?", help="other maps than the yardstick's; every third is held out")
    parser.add_argument("--traces", default="smooth,rough,raised,pressed,cracked,none")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--preprocessing", default="levelled")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    if options.data == "set":
        with yardstick(options.folder) as folder:
            samples = ink.read_samples(folder)
        splits = {"set": ([sample for sample in samples if sample not in samples[::3]], samples[::3])}
    elif options.data == "potholes":
        splits = by_group(ink.read_samples(real_data() / "ink/potholes", pixel_size=1))
    else:
        splits = by_trace(options.traces.split(","))
    train, rows = ink.train, []
    for name, (seen, unseen) in splits.items():
        with measured(f"Training for {name}"):
            model = train(seen, steps=options.steps, preprocessing=options.preprocessing, device=options.device)
        found = [{"split": name, **ink.score(model.predict(sample.heightmap), sample)} for sample in unseen]
        print(f"  {model.curve['step'].max()} steps; Dice", *(f"{row['dice']:.3f}" for row in found), flush=True)
        rows += found
    scores = pd.DataFrame(rows)
    medians = scores.groupby("split").median()
    medians.loc["all maps"] = scores.median(numeric_only=True)
    print(medians.round(3).to_string())


if __name__ == "__main__":
    main()
