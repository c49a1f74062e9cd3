"""How soon the command line refuses a file that is past a limit or lies about its size, imports included.

python benchmarks/refusals.py [PART_OF_A_NAME ...]        on Linux
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from bad_files import BAD_FILES, write_bad_file

COMMANDS = {
    "graph": "winding solve {} -o out.csv",
    "surface": "winding solve {} --umbilicus axis.txt -o out",
    "umbilicus": "winding solve edges.csv --umbilicus {} -o out.csv",
    "heightmap": "ink info {}",
    "map for a model": "ink predict empty.safetensors {} -o out.png",
    "manuscript": "words segment {}",
    "model": "ink predict {} edges.csv -o out.png",
}


def refuse(command: str, folder: Path) -> dict[str, float]:
    """Run a command that must exit with 2, and give its cost."""
    start, program = time.perf_counter(), Path(sys.executable).with_name("scrollkit")
    process = subprocess.Popen([program, *command.split()], cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 2:
        raise SystemExit(f"scrollkit {command} exited with {process.returncode}, not 2.")
    return {"s": time.perf_counter() - start, "CPU s": usage.ru_utime + usage.ru_stime, "GB": usage.ru_maxrss / 1e6}


def main(wanted: list[str]) -> None:
    rows = {}
    # Files are made elsewhere, since a child's peak memory starts at its parent's.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as elsewhere:
        folder = Path(scratch)
        (folder / "edges.csv").write_text("source,target,turns\na,b,1\n")
        (folder / "axis.txt").write_text("x,y,z\n1,2,3\n")
        (folder / "empty.safetensors").write_bytes(b"\2\0\0\0\0\0\0\0{}")
        for name, (kind, _, _) in BAD_FILES.items():
            if any(part in name for part in wanted or [""]):
                path = elsewhere.submit(write_bad_file, folder, name).result()
                rows[name] = refuse(COMMANDS[kind].format(path.name), folder)
                (folder / name).unlink()
    table = pd.DataFrame(rows).T
    table.loc["worst"] = table.max()
    print(table.round(2).to_string())


if __name__ == "__main__":
    main(sys.argv[1:])
