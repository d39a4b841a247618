"""Plants faults one at a time, and lists those that no test notices. It fails if one of them opens a guard."""

import argparse
import os
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from tests.mutants import mutant
from tests.mutants.trial import Trials, copy_checkout


def main():
    parser = argparse.ArgumentParser("make mutants ARGS=", description=__doc__)
    parser.add_argument("--guards", action="store_true", help="try every mutant of a check of role or scope")
    parser.add_argument("--sample", type=int, default=100, help="how many of the other mutants to try")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="only where PATH:LINE holds this")
    options = parser.parse_args()
    # Work in the checkout can go on meanwhile.
    with tempfile.TemporaryDirectory() as snapshot:
        copy_checkout(snapshot)
        os.chdir(snapshot)
        survivors = try_out(options)
    sys.exit(options.guards and survivors > 0)


def try_out(options):
    chosen = [
        one
        for one in mutant.every()
        if one.is_guard == options.guards and any(text in f"{one.path}:{one.line}" for text in options.only)
    ]
    if not options.guards:
        chosen = random.Random(options.seed).sample(chosen, min(options.sample, len(chosen)))
    print(f"Trying {len(chosen)} mutants.", flush=True)
    trials, survivors = Trials(), 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for one, is_killed in zip(chosen, pool.map(trials.kills, chosen), strict=True):
            if not is_killed:
                survivors += 1
                print(one.describe(), flush=True)
    print(f"The tests kill {len(chosen) - survivors} of {len(chosen)}.")
    return survivors


if __name__ == "__main__":
    main()
