"""Compiles probes to LLVM IR, leaving out those that rustc rejects."""

import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from .probes import Probe

# The flags under which candor reads IR.
FLAGS = [
    "--crate-type=rlib",
    "--emit=llvm-ir",
    "-Copt-level=0",
    "-Cdebug-assertions=no",
    "-Cno-prepopulate-passes",
    "-Zinline-mir=no",
    "-Zub-checks=no",
    "-Csymbol-mangling-version=v0",
]


def root(index: int) -> str:
    return f"root{index}"


class Compiler:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.features: set[str] = set()

    def source(self, probes: dict[int, Probe]) -> list[tuple[str, list[int]]]:
        """Lines of Rust, each with the probes that an error in it rules out."""
        modules = defaultdict(list)
        for index, probe in probes.items():
            modules[probe.definitions].append(index)
        lines: list[tuple[str, list[int]]] = [(f"#![feature({', '.join(sorted(self.features))})]", [])]
        lines.append(("extern crate alloc; extern crate proc_macro;", []))
        for definitions, indices in modules.items():
            lines.append((f"mod m{indices[0]} {{ {definitions}", indices))
            for index in indices:
                lines.append((f"#[no_mangle] fn {root(index)}() -> *const () {{ {probes[index].address} }}", [index]))
            lines.append(("}", []))
        return lines

    def compile(self, probes: dict[int, Probe]) -> Iterator[tuple[list[int], str]]:
        """Modules of IR, each with the probes that it holds."""
        while probes:
            lines = self.source(probes)
            (self.folder / "probes.rs").write_text("\n".join(line for line, _ in lines))
            run = subprocess.run(
                ["rustc", "probes.rs", "--edition=2021", "--cap-lints=allow", "--error-format=json", *FLAGS],
                cwd=self.folder,
                env=os.environ | {"RUSTC_BOOTSTRAP": "1"},
                capture_output=True,
                text=True,
                check=False,
            )
            if run.returncode == 0:
                yield list(probes), (self.folder / "probes.ll").read_text()
                return
            if wanted := set(re.findall(r"add `#!\[feature\((\w+)\)\]`", run.stderr)) - self.features:
                self.features |= wanted
                continue
            blamed = {index for line in lines_with_errors(run.stderr) for index in lines[line - 1][1]}
            if not blamed:
                yield from self.halves(probes, run.stderr)
                return
            probes = {index: probe for index, probe in probes.items() if index not in blamed}

    def halves(self, probes: dict[int, Probe], output: str) -> Iterator[tuple[list[int], str]]:
        """An assertion about a constant fails inside std, and names no line of ours."""
        if '"E0080"' not in output:
            raise RuntimeError(f"rustc failed, and not over a probe:\n{output}")
        entries = list(probes.items())
        if middle := len(entries) // 2:
            yield from self.compile(dict(entries[:middle]))
            yield from self.compile(dict(entries[middle:]))


def lines_with_errors(output: str) -> Iterator[int]:
    for line in output.splitlines():
        for span in json.loads(line)["spans"] if line.startswith("{") else ():
            if span["is_primary"] and span["file_name"] == "probes.rs":
                yield span["line_start"]
