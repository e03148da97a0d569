#!/usr/bin/env python3
"""Scan generated programs of size N and 10N, and print how time and memory grow. Ten times is linear.

The compiler's share of a first scan can hide the linker's growth. So each program is scanned again
with its facts already stored, which only links and solves. The first rows give what an empty program
costs: a ratio is too low if the smaller size costs little more than that.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import Cost, row, run, table

ROOT = Path(__file__).resolve().parent.parent
FACTOR = 10
SCANS = ["first", "link only"]
MANIFEST = '[package]\nname = "grown"\nedition = "2021"\n\n[workspace]\n'

Shape = Callable[[int], Iterator[str]]


def passing_paths(size: int, *, cyclic: bool) -> Iterator[str]:
    """Each function passes its path to the next, and a literal of its own to one further on."""
    for at in range(size):
        calls = [((at + 1) % size, "path"), ((at * 7 + 3) % size, f'"p{at}"')]
        body = "".join(f"f{to}({path}, n - 1); " for to, path in calls if cyclic or to > at)
        yield f"pub fn f{at}(path: &str, n: u32) {{ if n > 0 {{ std::fs::read(path); {body}}} }}"


def namesakes(size: int, *, generic: bool) -> Iterator[str]:
    """Modules that differ only in their names, and in whether they have an effect."""
    parameter, argument = ("<T>", "T") if generic else ("", "u8")
    for at in range(size):
        yield f"""pub mod m{at} {{
            pub trait Step {{ fn step(&self); }}
            pub struct Item<T>(Option<T>);
            impl<T> Item<T> {{ pub fn new() -> Self {{ Self(None) }} }}
            impl<T> Step for Item<T> {{ fn step(&self) {{ {effect(at)} }} }}
            impl<T> Drop for Item<T> {{ fn drop(&mut self) {{ self.step() }} }}
            pub fn run{parameter}() {{ Item::<{argument}>::new().step() }}
        }}"""


def one_dyn_trait(size: int) -> Iterator[str]:
    """As many callers of one trait as it has impls, each of which can reach them all."""
    yield "pub trait Job { fn work(&self); }"
    for at in range(size):
        yield f"pub struct J{at}; impl Job for J{at} {{ fn work(&self) {{ {effect(at)} }} }}"
        yield f"pub fn make{at}() -> Box<dyn Job> {{ Box::new(J{at}) }}"
        yield f"pub fn user{at}(job: &dyn Job) {{ job.work() }}"


def effect(at: int) -> str:
    return "" if at % 2 else f'std::fs::read("p{at}");'


SHAPES: dict[str, Shape] = {
    "cycle": partial(passing_paths, cyclic=True),
    "chain": partial(passing_paths, cyclic=False),
    "namesakes": partial(namesakes, generic=False),
    "generic-namesakes": partial(namesakes, generic=True),
    "dyn": one_dyn_trait,
}


def measure(candor: Path, lines: Iterator[str]) -> tuple[Cost, Cost]:
    """The cost of a first scan, and of one that compiles nothing."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "src").mkdir()
        (folder / "Cargo.toml").write_text(MANIFEST)
        (folder / "src/lib.rs").write_text("\n".join(["#![allow(warnings)]", "pub fn empty() {}", *lines]))
        first = run([candor, "audit"], folder)
        # Asking in other words gets past the stored answer.
        return first, run([candor, "audit", "--package", "grown"], folder)


def compared(small: Cost, large: Cost) -> list[str]:
    return [
        f"{small} to {large}",
        f"{large.cpu / small.cpu:.1f}",
        f"{small.megabytes:.0f} to {large.megabytes:.0f} MB",
        f"{large.megabytes / small.megabytes:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", help=f"some of {', '.join(SHAPES)} (default: all)")
    parser.add_argument("--size", type=int, default=100, metavar="N", help="the smaller size (default: 100)")
    parser.add_argument("--candor", type=Path, help="the binary to measure (default: build one)")
    options = parser.parse_args()
    if unknown := set(options.shapes) - SHAPES.keys():
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    if not options.candor:
        subprocess.check_call(["cargo", "build", "--release", "--quiet"], cwd=ROOT)
    candor = (options.candor or ROOT / "target/release/cargo-candor").resolve()
    os.environ.pop("CARGO_TARGET_DIR", None)
    table(f"From {options.size} to {options.size * FACTOR}", "Scan", "CPU", "Times", "Peak memory", "Times")
    for scan, cost in zip(SCANS, measure(candor, iter([]))):
        row("empty", scan, cost, "", f"{cost.megabytes:.0f} MB", "")
    for name in options.shapes or SHAPES:
        small, large = (measure(candor, SHAPES[name](size)) for size in (options.size, options.size * FACTOR))
        for scan, before, after in zip(SCANS, small, large):
            row(name, scan, *compared(before, after))


if __name__ == "__main__":
    main()
