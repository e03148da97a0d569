"""What the conformance suite's single file cannot show: packages, and the ways that a name can mislead."""

import tempfile
import unittest
from pathlib import Path

from frontend import graph


def scan(**modules: str) -> dict[str, set[str]]:
    """For each function of the package `app`, its callees and the effects of its sites."""
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory, "app")
        root.mkdir()
        for name, source in {"__init__": "", **modules}.items():
            (root / f"{name}.py").write_text(source)
        [package] = graph(root)["packages"]
    nodes = (function["nodes"][0] for function in package["functions"])
    found = {node["id"]: {e["to"] for e in node["edges"]} | {s["effect"] for s in node["sites"]} for node in nodes}
    return found | {"unanalyzed": {Path(file["path"]).name for file in package["unanalyzed"]}}


class Frontend(unittest.TestCase):
    def test_imports_are_followed(self) -> None:
        found = scan(
            __init__="from .disk import load",
            disk="def load(): open('a')",
            cli="import app\nfrom . import disk\ndef one(): app.load()\ndef two(): disk.load()",
        )
        self.assertEqual([found["app.cli.one"], found["app.cli.two"]], [{"app.disk.load"}] * 2)
        self.assertIn("app.disk.<module>", found["app.cli.<module>"])

    def test_self_may_be_a_subclass(self) -> None:
        found = scan(m="class A:\n def f(self): self.g()\n def g(self): pass\nclass B(A):\n def g(self): pass")
        self.assertEqual(found["app.m.A.f"], {"app.m.A.g", "app.m.B.g"})

    def test_what_cannot_be_followed_is_unknown(self) -> None:
        sources = [
            "def f(len): len()",
            "import vendor\ndef f(): vendor.get()",
            "from vendor import *\ndef f(): len([])",
            "def f(key): sorted([], key=key)",
            "def f(key): [].sort(key=key)",
            "def f(out): print(1, file=out)",
            "def g(): pass\ndef h(x):\n global g\n g = x\ndef f(): g()",
            "import vendor\n@vendor.wrap\ndef g(): pass\ndef f(): g()",
            "class A:\n def g(self): pass\ndef h(a, x): a.g = x\ndef f(): A().g()",
            "import vendor\nclass A(vendor.Base): pass\ndef f(): A()",
            "hook = None\ndef f(): hook()",
            "def f(): eval('1')",
        ]
        for source in sources:
            with self.subTest(source):
                self.assertIn("Unknown", scan(m=source)["app.m.f"])

    def test_a_file_that_does_not_parse_is_named(self) -> None:
        self.assertEqual(scan(bad="def (", good="")["unanalyzed"], {"bad.py"})
