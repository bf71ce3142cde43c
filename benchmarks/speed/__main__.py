"""python -m benchmarks.speed [TRIAL...]. The exit status is 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.timing import Setting
from benchmarks.speed.trials import TRIALS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"of {', '.join(TRIALS)} (default: all)")
    parser.add_argument("--sandbox", default="namespaces")
    parser.add_argument("--peers", type=Path, help="keep the peers' venvs here between runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.trials) - TRIALS.keys():
        parser.error(f"no such trial: {', '.join(sorted(unknown))}")

    missed = False
    for name in arguments.trials or TRIALS:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            venvs = (arguments.peers or Path(folder, "venvs")).absolute()
            for finding in TRIALS[name](Setting(Path(folder), arguments.sandbox, venvs)):
                bounds = {"at most": finding.at_most, "at least": finding.at_least}
                target = "".join(f" ({word} {n})" for word, n in bounds.items() if n is not None)
                verdict = "" if finding.is_met else " MISSED"
                print(f"  => {finding.what}: {finding.value:.3g}{target}{verdict}", flush=True)
                missed |= not finding.is_met
    return missed


if __name__ == "__main__":
    sys.exit(main())
