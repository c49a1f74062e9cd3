"""The cost and the results of a resolution study: python benchmarks/ink_study.py FOLDER OUTPUT [--quick]"""

import argparse

from measure import measured

from scrollkit import ink


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="labelled heightmaps")
    parser.add_argument("output", help="a new folder, or else finished trials are reused and cost nothing")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    with measured("Reading, study and report"):
        study = ink.resolution_study(ink.read_samples(options.folder), options.output, quick=options.quick)
    print(study)
    print(study.scores.pivot_table("dice", "factor", "experiment", aggfunc="median").round(3).to_string())


if __name__ == "__main__":
    main()
