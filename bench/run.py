#!/usr/bin/env python3
"""Time candor beside cargo check, candor-scan and candor-query, in one run. Prints Markdown tables.

It installs the peers and unpacks the applications under target/bench. A full run takes about
30 CPU minutes. docs/performance.md has the method and the latest figures.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from measure import Command, Cost, median, repeated, row, run, table
from verbs import time_verbs

ROOT = Path(__file__).resolve().parent.parent
PEER_VERSION = "0.40.18"
APPS = ["fd-find@10.5.0", "xh@0.26.3", "pgman@0.5.0", "hyperfine@1.20.0", "tokei@15.0.0"]
# Every verb is timed on a small project and a large one.
VERBS_ON = ("fd-find", "pgman")
FUNCTION = re.compile(r"^(pub )?fn \w+\([^\n]*\{$", re.MULTILINE)


def edit_target(project: Path) -> Path:
    """The source file of median size among those with a top-level function."""
    files = [file for file in project.rglob("*.rs") if "src" in file.parts and "target" not in file.parts]
    texts = {file: file.read_text(encoding="utf-8") for file in files if "test" not in file.name}
    usable = sorted((len(text), file) for file, text in texts.items() if FUNCTION.search(text))
    return usable[len(usable) // 2][1]


def edits(project: Path, commands: Sequence[Command]) -> list[Cost]:
    """Changes one line of a function four times, running each command after each change."""
    file = edit_target(project)
    original = file.read_text(encoding="utf-8")
    costs: list[list[Cost]] = [[] for _ in commands]
    try:
        for number in range(4):
            changed = FUNCTION.sub(rf"\g<0> std::hint::black_box({number});", original, count=1)
            file.write_text(changed, encoding="utf-8")
            for command, found in zip(commands, costs):
                found.append(run(command, project))
    finally:
        file.write_text(original, encoding="utf-8")
    return [median(found[1:]) for found in costs]


def time_project(project: Path, candor: Path, scanner: Path, with_deps: bool) -> None:
    def compare(work: str, ours: Cost, peer: str, theirs: Cost) -> None:
        row(project.name, work, ours, peer, theirs, f"{ours.cpu / theirs.cpu:.2f}", f"{ours.wall / theirs.wall:.2f}")

    # The peer keeps what it has learnt of dependencies in .candor.
    for cache in ("target", ".candor/cache", ".candor/deps"):
        shutil.rmtree(project / cache, ignore_errors=True)
    check = ["cargo", "check", "--workspace"]
    cold_check, cold = run(check, project), run([candor], project)
    compare("cold", cold, "`cargo check`", cold_check)
    scan: Command = [scanner, ".", "--out", project / "target" / "peer" / "report"]
    compare("cold", cold, "candor-scan, own source only", run(scan, project))
    if with_deps:
        compare("cold", cold, "candor-scan `--deps`", run([*scan, "--deps"], project))
    checked, scanned = edits(project, [check, [candor]])
    compare("one-line edit", scanned, "`cargo check`", checked)
    run([candor], project)
    run([*scan, "--incremental"], project)
    incremental = repeated(5, lambda: run([*scan, "--incremental"], project))
    compare("no change", repeated(11, lambda: run([candor], project)), "candor-scan `--incremental`", incremental)

    stored = list((project / "target" / "candor").rglob("*"))
    for answer in (file for file in stored if file.name.startswith("answer-")):
        answer.unlink()
    linked = run([candor], project)
    ours = sum(file.stat().st_size for file in stored if file.name.endswith("facts") or "answer-" in file.name)
    left = sum(file.suffix in (".ll", ".mir") and file.parent.name == "deps" for file in stored)
    row(project.name, "linking alone", linked, f"{linked.megabytes:.0f} MB peak", f"{ours / 1e6:.0f} MB stored",
        f"{left} IR files left", "")


def time_queries(size: int, work: Path, candor: Path, querier: Path) -> None:
    current, baseline = work / f"synth-{size}" / "now", work / f"synth-{size}" / "before"
    for seed, prefix in enumerate([current, baseline]):
        if not Path(f"{prefix}.synth.scan.json").exists():
            run([sys.executable, ROOT / "bench" / "synth_report.py", str(size), prefix, f"--seed={seed}"], work)
    policy = work / "policy"
    policy.write_text("deny Net domain\n", encoding="utf-8")
    middle = f"load_{size // 2}"
    report: Command = ["--report", current, "--json"]
    judged: Command = [*report, "--policy", policy]
    questions: list[Command] = [
        ["show", middle, *report], ["where", "Net", *report], ["callers", middle, *report],
        ["path", "main", "Net", *report], ["impact", middle, *report], ["gate", *judged],
        ["diff", current, baseline, "--json"], ["fix-gate", *judged], ["blindspots", *report],
        ["whatif", middle, "Net", *judged],
    ]  # fmt: skip
    for question in questions:
        ours = run([candor, *question], work, allowed=(0, 1), limited=True)
        theirs = run([querier, *question], work, allowed=(0, 1), limited=True)
        both = ours.finished and theirs.finished
        row(f"{size:,}", f"`{question[0]}`", ours, theirs, f"{theirs.cpu / ours.cpu:.1f}" if both else "",
            f"{ours.megabytes:.0f} MB", f"{ours.megabytes / theirs.megabytes:.2f}" if both else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apps", nargs="*", default=APPS, help="NAME@VERSION from crates.io, or a project's folder")
    parser.add_argument("--sizes", nargs="*", type=int, default=[100_000, 1_000_000], help="functions in a report")
    parser.add_argument("--no-library", action="store_true", help="skip the solver's benchmark")
    parser.add_argument("--work", type=Path, default=ROOT / "target" / "bench", help="where to put everything")
    parser.add_argument("--candor", type=Path, help="a binary to time, in place of a fresh release build")
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    candor = args.candor or ROOT / "target" / "release" / "cargo-candor"
    if not args.candor:
        run(["cargo", "build", "--release"], ROOT)
    scanner, querier = work / "bin" / "candor-scan", work / "bin" / "candor-query"
    for peer in (peer for peer in (scanner, querier) if not peer.exists()):
        run(["cargo", "install", "--root", work, f"{peer.name}@{PEER_VERSION}"], work)

    if args.apps:
        table("Project", "Work", "candor", "Against", "Theirs", "CPU ratio", "Wall ratio")
    projects = []
    for app in args.apps:
        project = Path(app).resolve()
        if not project.is_dir():
            project = work / app.replace("@", "-")
            run([ROOT / "bench" / "get-apps", work, app], work)
        time_project(project, candor, scanner, with_deps=app == APPS[0])
        projects += [project] if project.name.startswith(VERBS_ON) else []
    if projects:
        time_verbs(projects, candor)
    if args.sizes:
        table("Functions", "Query", "candor", "candor-query", "Times faster", "Memory", "Memory ratio")
    for size in args.sizes:
        time_queries(size, work, candor, querier)
    if not args.no_library:
        subprocess.run(["cargo", "bench", "--quiet", "-p", "candor-core", "--bench", "solve"], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
