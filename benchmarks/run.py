"""Measure the manual's figures: python benchmarks/run.py [--list] [PART or part of a command ...]

The runs are the lines of runs.txt. They go one at a time, and each one's output is also kept under build/bench.
"""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil
from measure import measured

HERE = Path(__file__).resolve().parent
RESULTS = HERE.parent / "build" / "bench"


@dataclass(frozen=True)
class Run:
    part: str
    command: str
    peer: str


def all_runs() -> list[Run]:
    lines = (HERE / "runs.txt").read_text(encoding="utf-8").splitlines()
    rows = [[field.strip() for field in f"{line}|".split("|")] for line in lines if line and not line.startswith("#")]
    return [Run(*row[:3]) for row in rows]


def python_with(peer: str) -> Path:
    """A Python that sees the peer's packages first and then ours, so that a peer can't disturb our environment."""
    folder = RESULTS / "peers" / re.sub(r"\W+", "-", peer)
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, clear=True, with_pip=True)
        ours = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
        (next(folder.glob("lib/*/site-packages")) / "ours.pth").write_text(ours, encoding="utf-8")
        subprocess.run([python, "-m", "pip", "install", "--quiet", *peer.split()], check=True)
        (folder / "ready").touch()
    return python


def measure(run: Run) -> bool:
    """Show and keep a run's output, and tell whether it succeeded."""
    python = python_with(run.peer) if run.peer else Path(sys.executable)
    environment = os.environ | {"PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()])}
    script, *words = shlex.split(run.command)
    log = RESULTS / (re.sub(r"\W+", "-", run.command) + ".txt")
    click.secho(f"\n{run.part}: {run.command} (load before it {psutil.getloadavg()[0]:.1f})", bold=True)
    with TemporaryDirectory() as scratch, log.open("w", encoding="utf-8") as kept, measured("The whole run"):
        command = [python, "-u", HERE / script, *(word.replace("SCRATCH", scratch) for word in words)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as process:
            for line in process.stdout or ():
                click.echo(line, nl=False)
                kept.write(line)
    return process.returncode == 0


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Show the runs, and do none.")
@click.option("--device", help="Do only the runs that compare networks on a device, such as cuda.")
def main(names: tuple[str, ...], only_list: bool, device: str | None) -> None:
    runs, parts = all_runs(), {run.part for run in all_runs()}
    if names:
        runs = [
            run for run in runs if any(name == run.part if name in parts else name in run.command for name in names)
        ]
    if device:
        on_cpu = [run for run in runs if "--device cpu" in run.command]
        runs = [Run(run.part, run.command.replace("--device cpu", f"--device {device}"), run.peer) for run in on_cpu]
    if not runs:
        raise click.UsageError(f"No run fits. The parts are {', '.join(sorted(parts))}, and --list shows the runs.")
    if only_list:
        click.echo("\n".join(f"{run.part:8} {run.command}" for run in runs))
        return
    RESULTS.mkdir(parents=True, exist_ok=True)
    if failed := [run.command for run in runs if not measure(run)]:
        raise click.ClickException(f"These failed: {failed}")


if __name__ == "__main__":
    main()
