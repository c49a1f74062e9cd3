"""The cost and the results of a resolution study: python benchmarks/ink_study.py [FOLDER] [--quick]"""

import argparse
from tempfile import TemporaryDirectory

from ink_yardstick import yardstick
from measure import measured

from scrollkit import ink


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="other labelled heightmaps than the yardstick's")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    with yardstick(options.folder) as folder, TemporaryDirectory() as output, measured("Reading, study and report"):
        study = ink.resolution_study(ink.read_samples(folder), output, quick=options.quick)
    print(study)
    print(study.scores.pivot_table("dice", "factor", "experiment", aggfunc="median").round(3).to_string())


if __name__ == "__main__":
    main()
