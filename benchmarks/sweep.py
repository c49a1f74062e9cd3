"""Time every feature of a part, on an input of the usual size and on one ten times as large.

A part's sweep is a generator that takes a size and a folder, and yields `(name, call)` for each feature in turn. A
call is a function, or the words of a `scrollkit` command. At the usual size each is timed twice: cold, and then warm.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pandas as pd
from measure import Cost, measured

Call = Callable[[], object] | Sequence[str | Path]
Features = Callable[[int, Path], Iterator[tuple[str, Call]]]


def cost_of(call: Call) -> Cost:
    with redirect_stdout(StringIO()), measured("") as cost:
        if callable(call):
            call()
        else:
            subprocess.run([Path(sys.executable).with_name("scrollkit"), *call], check=True, stdout=subprocess.DEVNULL)
    return cost


def sweep(features: Features, usual: int) -> None:
    """Run as a command. Sizes are in the part's own unit, such as patches."""

    @click.command(help=features.__doc__)
    @click.option("--size", default=usual, show_default=True, help="The smaller size.")
    @click.option("--only", default="", help="Time only the features whose names hold this.")
    def main(size: int, only: str) -> None:
        rows: dict[str, dict[str, float]] = {}
        for scale in (1, 10):
            with TemporaryDirectory() as folder:
                for name, call in features(scale * size, Path(folder)):
                    if only not in name:
                        continue
                    cost = cost_of(call)
                    if scale == 1:
                        rows[name] = {"cold s": cost.wall, "warm s": cost_of(call).wall}
                    else:
                        rows.setdefault(name, {}).update({"10× s": cost.wall, "10× peak GB": cost.peak_gb})
                    click.echo(f"{name}, {scale * size:,}: {cost.wall:.2f} s", err=True)
        table = pd.DataFrame.from_dict(rows, orient="index")
        click.echo(table.assign(growth=table["10× s"] / table["warm s"]).round(2).to_string())

    main()
