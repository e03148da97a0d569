"""Describes a Python package as graph JSON, for `cargo candor --graph`. It runs none of the code."""

import argparse
import ast
import json
import os
from pathlib import Path

from bodies import Body, Json, top_level
from names import Program, Scope


def read(root: Path) -> tuple[Program, list[Json]]:
    """The modules under `root`, and the files that could not be read."""
    program, unanalyzed = Program(), []
    start = [root.resolve().name] if (root / "__init__.py").exists() else []
    for path in sorted(root.rglob("*.py")):
        *package, stem = *start, *path.relative_to(root).with_suffix("").parts
        name, file = ".".join(package if stem == "__init__" else [*package, stem]), Path(os.path.relpath(path))
        try:
            program.add_module(name, file.as_posix(), ".".join(package), ast.parse(path.read_bytes()))
        except (OSError, SyntaxError, ValueError) as error:
            unanalyzed.append({"path": file.as_posix(), "reason": getattr(error, "strerror", None) or str(error)})
    return program, unanalyzed


def function(program: Program, name: str, definitions: list[Scope]) -> Json:
    """One function. It has several definitions if, say, each branch of an `if` has one."""
    first = definitions[0]
    body = Body(program, first)
    for body.scope in definitions:
        for statement in body.scope.node.body:
            body.walk(statement)
    return {
        "name": name,
        "loc": f"{first.file}:{getattr(first.node, 'lineno', 1)}:{getattr(first.node, 'col_offset', 0) + 1}",
        "entryPoint": name.endswith(top_level("__main__")),
        "nodes": [{"id": name, "edges": body.edges, "sites": body.sites}],
    }


def graph(root: Path) -> Json:
    program, unanalyzed = read(root)
    units = {top_level(name): [scope] for name, scope in program.modules.items()} | program.functions
    functions = [function(program, name, definitions) for name, definitions in units.items()]
    package = {"name": root.resolve().name, "unanalyzed": unanalyzed, "functions": functions}
    return {"candorGraph": 1, "packages": [package]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="a package, or a directory of modules")
    parser.add_argument("--out", type=Path, required=True, help="the file to write")
    args = parser.parse_args()
    if not any(args.dir.rglob("*.py")):
        parser.error(f"there is no .py file under {args.dir}")
    args.out.write_text(json.dumps(graph(args.dir)) + "\n")


if __name__ == "__main__":
    main()
