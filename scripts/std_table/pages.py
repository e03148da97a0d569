"""Reads rustdoc's HTML: the names that each item goes by, and its signatures as plain Rust."""

import html
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

CRATES = ("std", "proc_macro", "alloc", "core")
LEFT_OUT = {"arch", "core_arch", "simd", "core_simd", "std_float", "intrinsics"}
# The default of its constant is printed as an internal name, which is not Rust.
UNREADABLE = {"trait.TransmuteFrom.html"}
KINDS = "struct|enum|union|trait|type|fn"
UNSTABLE = '<span class="item-info">(?:(?!<section|</summary>).)*?"stab unstable"'
SECTION = re.compile(
    r'<h2 id="(?P<heading>[^"]*)" class="[^"]*section-header'
    r'|<section id="(?P<kind>impl|method|tymethod|associatedtype|associatedconstant)[-.]?(?P<name>\w*)'
    rf'(?P<before>.*?)class="code-header">(?P<header>.*?)</h[34]>.*?</section>(?P<unstable>{UNSTABLE})?',
    re.DOTALL,
)
# Where two types on a page share a name, their modules stand before the link.
LINK = re.compile(rf'(?:\b\w+::)*<a class="(?:{KINDS}|traitalias)" [^>]*title="\w+ ([\w:]+)">[^<]*</a>')


@dataclass
class Section:
    """An impl, or a member of an impl or a trait."""

    kind: str
    name: str
    header: str
    source: tuple[str, int] | None
    stable: bool
    members: list["Section"] = field(default_factory=list)


@dataclass
class Page:
    kind: str
    path: str
    text: str

    def declaration(self) -> str:
        found = re.search(r'<pre class="rust item-decl">(.*?)</pre>', self.text, re.DOTALL)
        return found[1] if found else ""

    def sections(self) -> Iterator[tuple[str, Section]]:
        """The impls and a trait's own members, each with the heading that it stands under."""
        heading = ""
        impl = None
        for found in SECTION.finditer(self.text):
            if found["heading"]:
                heading, impl = found["heading"], None
                continue
            source = source_link(found["before"])
            section = Section(found["kind"], found["name"], found["header"], source, not found["unstable"])
            if section.kind != "impl" and impl:
                impl.members.append(section)
                continue
            if section.kind == "impl":
                impl = section
            yield heading, section


def source_link(markup: str) -> tuple[str, int] | None:
    found = re.search(r'class="src[^"]*" href="[./]*(src/[^"#]*)#(\d+)', markup)
    return (found[1], int(found[2])) if found else None


def under_std(path: str) -> str:
    return re.sub(r"^(core|alloc)\b", "std", path)


def item_path(file: str) -> str:
    """`core/iter/trait.Iterator.html` is `std::iter::Iterator`."""
    *folders, name = file.split("/")
    return under_std("::".join(folders if name == "index.html" else [*folders, name.split(".")[1]]))


def plain(markup: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


@cache
def source_text(file: Path) -> str:
    text = file.read_text()
    return plain(re.sub(r"<a href=#\d+ [^>]*>\d+</a>", "", text[text.index("<pre") :]))


class Docs:
    """The pages of one toolchain, one for each item."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.pages: list[Page] = []
        self.names: dict[str, str] = {}
        self.unexported: dict[str, str] = {}
        """The real paths of the items that are public in `core` or `alloc` only."""
        redirects: dict[str, str] = {}
        modules: list[Page] = []
        copies: dict[object, list[Page]] = defaultdict(list)
        for file in self.files():
            text = (root / file).read_text()
            page = Page(Path(file).name.split(".")[0], item_path(file), text)
            if target := re.search(r'URL=[./]*([^"]*)"', text[:400]):
                redirects[page.path] = item_path(target[1])
            elif page.kind == "index":
                modules.append(page)
                self.names[page.path] = page.path
            elif page.kind == "primitive":
                if file.startswith("std/"):
                    self.pages.append(page)
            elif page.path not in self.names:
                self.names[page.path] = page.path
                if file.startswith(("core/", "alloc/")):
                    self.unexported[page.path] = file.partition("/")[0] + page.path.removeprefix("std")
                copies[source_link(text) or file, Path(file).name].append(page)
        # A re-export that rustdoc inlines has a page of its own, with the same source.
        for pages in copies.values():
            first = min(pages, key=lambda page: (page.path.count("::"), page.path))
            self.pages.append(first)
            self.names.update((page.path, first.path) for page in pages)
        for path, destination in redirects.items():
            if destination in self.names:
                self.names.setdefault(path, self.names[destination])
        self.add_reexports(modules)

    def files(self) -> Iterator[str]:
        for crate in CRATES:
            for folder, folders, files in os.walk(self.root / crate):
                folders[:] = sorted(set(folders) - LEFT_OUT)
                for file in sorted(set(files) - UNREADABLE):
                    if re.fullmatch(rf"(({KINDS}|primitive)\.\w+|index)\.html", file):
                        yield (Path(folder) / file).relative_to(self.root).as_posix()

    def add_reexports(self, modules: list[Page]) -> None:
        globs = []
        for module in modules:
            for line in re.findall(r"<code>pub use (.*?);</code>", module.text):
                target = re.search(rf'title="(?:{KINDS}|mod) ([\w:]+)"', line)
                name = re.split(r"::| ", plain(line))[-1]
                if module.path == "std::primitive":
                    self.names[f"{module.path}::{name}"] = name
                elif target and name == "*":
                    globs.append((module.path, under_std(target[1])))
                elif target and under_std(target[1]) in self.names:
                    self.names.setdefault(f"{module.path}::{name}", self.canonical(target[1]))
        for importer, imported in globs:
            for path, canonical in list(self.names.items()):
                parent, _, name = path.rpartition("::")
                if parent == imported:
                    self.names.setdefault(f"{importer}::{name}", canonical)

    def canonical(self, path: str) -> str:
        return self.names.get(under_std(path), under_std(path))

    def rust(self, markup: str) -> str:
        """A signature with every path in full, and a variadic tuple as a tuple of one."""
        markup = re.sub(r'<div class="code-attribute">.*?</div>|ⓘ', "", markup)
        markup = re.sub(r'<(div|span) class="where">', " ", markup)
        text = plain(LINK.sub(lambda link: self.canonical(link[1]), markup))
        return " ".join(re.sub(r"(\w+)₁, \w+₂, …, \w+ₙ", r"\1,", text).split())

    def block(self, source: tuple[str, int]) -> str:
        """The source of the item that starts at a line, up to the brace at its own indentation."""
        first, *rest = source_text(self.root / source[0]).split("\n")[source[1] - 1 :]
        if first.rstrip().endswith(("}", ";")):
            return first
        closing = first[: len(first) - len(first.lstrip())] + "}"
        return "\n".join([first, *rest[: rest.index(closing) if closing in rest else None]])
