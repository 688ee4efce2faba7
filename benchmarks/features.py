"""Every feature through every interface, at the usual size and ten times it.

    python benchmarks/features.py [python] [command] [chapter] [large] [--match TEXT]

Each case runs in a process of its own, on one thread, with an empty cache. The table gives wall
seconds, and the peak resident memory of the process and its children. Python cases leave out
imports; commands include them. The data are simulated from Friedman's (1991) function, to which
nothing in the package was tuned. A chapter is built alone, with the numbers of seeds in ``SIZES``.

``large`` runs the commands at one size each, from the diet table up to 2,000 rows and 100,000
candidates, and gives CPU seconds too.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

INPUTS = list("abcde")
BOX = [(0, 1)] * 5
SIZES = {  # the defaults, except that the two longest chapters start smaller
    "surrogates": {"repeats": 10},
    "gp_theory": {"repeats": 10},
    "expected_improvement": {"repeats": 40},
    "beyond_ei": {"repeats": 100},
    "classical_design": {"repeats": 30},
    "benchmark_study": {"n_seeds": 1, "cheap_seeds": 2, "n_decisions": 15},
    "hermetia_case": {"repeats": 20},
    "mixture_of_gps": {"n_repeats": 2, "n_seeds": 2},
    "real_campaigns": {"repeats": 40, "n_replays": 20},
    "next_round": {"n_labs": 30},
}


def friedman(X):
    a, b, c, d, e = np.transpose(X)
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def sheet(n):
    rng = np.random.default_rng(n)
    X = rng.random((n, 5)).round(3)
    y, z = np.array([friedman(X), friedman(1 - X[:, ::-1])]) + 0.3 * rng.normal(size=(2, n))
    return pd.DataFrame(X, columns=INPUTS).assign(kind=rng.choice(list("pqrs"), n), y=y, z=z)


def python_cases(scale):
    """Each case's name, with its size, and a function that prepares the call to be timed."""
    from surrolab import (
        GaussianProcess,
        MixtureGP,
        Optimizer,
        Space,
        conclude,
        minimize,
        suggest,
        validate,
    )
    from surrolab.tables import read_table

    frame, new = sheet(50 * scale), sheet(10_000 * scale)[INPUTS]
    X, y = frame[INPUTS].to_numpy(), frame["y"].to_numpy()

    def ask(n, **options):
        optimizer = Optimizer(BOX, **options)
        optimizer.tell(X, y)
        return partial(optimizer.ask, n)

    def proposing(inputs=INPUTS, **options):
        return partial(suggest, frame, inputs, batch=3, minimize="y", **options)

    def constrained():
        return proposing(space=Space(dict.fromkeys(INPUTS, (0, 1)), ["a + b + c <= 1.2"]))

    def reading(suffix):
        path, rows = Path(f"table.{suffix}"), sheet(500 * scale)
        (rows.to_csv if suffix == "csv" else rows.to_excel)(path, index=False)
        return partial(read_table, path)

    return {
        "fit, 50 rows": lambda: partial(GaussianProcess().fit, X, y),
        "predict 10,000 from 50": lambda: partial(
            GaussianProcess().fit(X, y).predict, new.to_numpy(), return_std=True
        ),
        "mixture fit, 50 rows": lambda: partial(MixtureGP().fit, X, y),
        **{
            f"ask by {rule}, 50 rows": partial(ask, 1, acquisition=rule)
            for rule in ("log_ei", "ei", "pi", "lcb")
        },
        "ask by evolution, 50 rows": partial(ask, 1, maximizer="evolution"),
        "batch of 8, 50 rows": partial(ask, 8),
        "minimize, 30 steps": lambda: partial(minimize, friedman, BOX, 30 * scale, progress=False),
        "suggest 3, 50 rows": proposing,
        "suggest, with a category": partial(proposing, [*INPUTS, "kind"]),
        "suggest, two targets": partial(proposing, maximize="z"),
        "suggest, a limit": partial(proposing, limits="z<=14"),
        "suggest, a constraint": constrained,
        "suggest, 10,000 candidates": partial(proposing, candidates=new),
        "conclude, 50 rows": lambda: lambda: str(conclude(frame, INPUTS, minimize="y")),
        "validate, 50 rows": lambda: partial(validate, frame, INPUTS, "y"),
        "read CSV, 500 rows": partial(reading, "csv"),
        "read xlsx, 500 rows": partial(reading, "xlsx"),
    }


def commands(scale):
    table = ["table.csv", *(f"-x{name}" for name in INPUTS)]
    return {
        "--help": ["--help"],
        "params": ["params"],
        "validate, 50 rows": ["validate", *table, "--target", "y"],
        "suggest 3, 50 rows": ["suggest", *table, "--minimize", "y", "--batch", "3"],
        "suggest --report": ["suggest", *table, "--minimize", "y", "--report", "report.html"],
        "conclude, 50 rows": ["conclude", *table, "--minimize", "y"],
        "capstone assign, 30 students": ["capstone", "assign", "course", "class.csv"],
    }


def chapters(scale):
    cases = {
        name: [f"-p{parameter}={size * scale}" for parameter, size in sizes.items()]
        for name, sizes in SIZES.items()
    }
    cases["your_data"] = ["-ptable=table.csv", f"-pinputs={','.join(INPUTS)}", "-pminimize=y"]
    return {name: ["build", name, "--alone", *options] for name, options in cases.items()}


def large_commands():
    """Each case's arguments, and the tables that it reads."""
    from surrolab.datasets import load_diets

    diets, six = "-xbyproduct -xinclusion", " ".join(f"-x{name}" for name in [*INPUTS, "kind"])
    trade = "--maximize protein --maximize chitin --limit fcr<=1.8"
    listed = f"suggest table.csv {six} --maximize y --batch 3 --candidates list.csv"
    four = " ".join(f"--maximize {name}" for name in "yzvw")
    cases = {
        "diets: validate": f"validate table.csv {diets} --target fcr",
        "diets: suggest 3": f"suggest table.csv {diets} --minimize fcr --batch 3 --out next.csv",
        "diets: two targets and a limit": f"suggest table.csv {diets} {trade} --batch 3",
        "diets: a report": f"suggest table.csv {diets} --minimize fcr --batch 3 --report r.html",
        "2,000 rows: validate": f"validate table.csv {six} --target y",
        "2,000 rows: suggest 3": f"suggest table.csv {six} --maximize y --batch 3",
        "2,000 rows: conclude": f"conclude table.csv {six} --maximize y",
        "100 rows: a batch of 384": f"suggest table.csv {six} --maximize y --batch 384",
        "100 rows: four targets, 8 proposals": f"suggest table.csv {six} {four} --batch 8",
        "100,000 candidates: suggest 3": listed,
        "100,000 candidates: two targets": f"{listed} --minimize z",
    }
    tables = {
        "diets": {"table.csv": load_diets().table},
        "2,000 rows": {"table.csv": sheet(2000)},
        "100 rows": {
            "table.csv": sheet(100).eval("v = cos(3 * a + c) - d").eval("w = sin(3 * e) - b")
        },
        "100,000 candidates": {"table.csv": sheet(100), "list.csv": sheet(100_000)},
    }
    return {name: (line.split(), tables[name.split(":")[0]]) for name, line in cases.items()}


def run(arguments, tables):
    """Wall seconds, CPU seconds, peak megabytes and output of Python, run beside the tables."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        for name, table in tables.items():
            table.to_csv(Path(folder, name), index=False)
        environment = os.environ | {"SURROLAB_CACHE": str(Path(folder, "cache"))}
        start, cpu, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        process = psutil.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
        seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu
        output.seek(0)
        printed = output.read()
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{printed}")
    return seconds, cpu, peak / 1e6, printed


def measure(interface, name, scale):
    """Seconds and peak megabytes of one case."""
    if interface == "python":
        _, _, peak, printed = run([__file__, "--child", name, str(scale)], {})
        return float(printed.split()[-1]), peak
    students = pd.Series([f"s{i}" for i in range(30 * scale)], name="student")
    tables = {"table.csv": sheet(50 * scale), "class.csv": students}
    seconds, _, peak, _ = run(["-m", "surrolab", *INTERFACES[interface](scale)[name]], tables)
    return seconds, peak


INTERFACES = {"python": python_cases, "command": commands, "chapter": chapters}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interfaces", nargs="*", default=[*INTERFACES, "large"])
    parser.add_argument("--match", default="", help="only cases whose name holds this text")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        call = python_cases(int(args.child[1]))[args.child[0]]()
        start = time.perf_counter()
        call()
        print(time.perf_counter() - start)
        return
    scaled = [interface for interface in args.interfaces if interface != "large"]
    if scaled:
        print("| Interface | Case | Seconds | MB | ×10: seconds | MB |\n|---|---|--:|--:|--:|--:|")
    for interface in scaled:
        for name in (name for name in INTERFACES[interface](1) if args.match in name):
            cells = ["{:.3g} | {:.0f}".format(*measure(interface, name, k)) for k in (1, 10)]
            print(f"| {interface} | {name} | {' | '.join(cells)} |", flush=True)
    if "large" in args.interfaces:
        print("\n| Case | Seconds | CPU seconds | MB |\n|---|--:|--:|--:|")
        for name, (arguments, tables) in large_commands().items():
            if args.match in name:
                seconds, cpu, peak, _ = run(["-m", "surrolab", *arguments], tables)
                print(f"| {name} | {seconds:.3g} | {cpu:.3g} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
