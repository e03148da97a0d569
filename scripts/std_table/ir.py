"""What refers to what in a module of LLVM IR. A call, a taken address and a vtable's entry all count."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

SYMBOL = re.compile(r'@("[^"]*"|[\w.$]+)')
FUNCTION = re.compile(r"^(?:; (.*)\n)?(?:; Function Attrs:.*\n)?define (.*)\n((?:.*\n)*?)\}$", re.MULTILINE)
GLOBAL = re.compile(r'^@("[^"]*"|[\w.$]+) = (.*)', re.MULTILINE)
LABEL = re.compile(r'^("[^"]*"|[\w.$-]+):.*', re.MULTILINE)
JUMP = re.compile(r'(?<!unwind )label %("[^"]*"|[\w.$-]+)')


class Method(NamedTuple):
    """The parts of a name such as `<Type as Trait<A>>::name::<B>`."""

    subject: str
    trait: str
    name: str
    arguments: str


def method(name: str) -> Method | None:
    """Closures and shims inside a method do not count as that method."""
    if not name.startswith("<"):
        return None
    depth, split = 0, None
    for token in re.finditer(r"->|[<>]| as ", name):
        depth += {"<": 1, ">": -1}.get(token[0], 0)
        if token[0] == " as " and depth == 1:
            split = token
        if depth == 0:
            rest = re.fullmatch(r"::(\w+)(?:::<(.*)>)?", name[token.end() :])
            if not split or not rest:
                return None
            trait = name[split.end() : token.start()].partition("<")[0]
            return Method(name[1 : split.start()], trait, rest[1], rest[2] or "")
    return None


def symbols(text: str) -> set[str]:
    """Quotes in a string constant are escaped, so one that looks like a symbol can be taken out."""
    return set(SYMBOL.findall(re.sub(r'\bc"[^"]*"', "", text)))


def outside_cleanup(body: str) -> str:
    """The blocks that can run without a panic."""
    _, *pieces = LABEL.split(body)
    blocks = dict(zip(pieces[::2], pieces[1::2]))
    reached = {pieces[0]}
    pending = [pieces[0]]
    while pending:
        new = set(JUMP.findall(blocks[pending.pop()])) - reached
        reached |= new
        pending += new
    return "".join(blocks[label] for label in reached)


class Module:
    def __init__(self, text: str) -> None:
        self.methods: dict[str, Method] = {}
        self.always: dict[str, set[str]] = defaultdict(set)
        self.normally: dict[str, set[str]] = defaultdict(set)
        for symbol, value in GLOBAL.findall(text):
            self.always[symbol] = self.normally[symbol] = symbols(value)
        for name, header, body in FUNCTION.findall(text):
            symbol = SYMBOL.findall(header)[0]
            self.always[symbol] = symbols(body)
            self.normally[symbol] = symbols(outside_cleanup(body))
            if parts := method(name):
                self.methods[symbol] = parts

    def reach(self, start: str, unwinding: bool, stops: Callable[[Method], bool]) -> set[Method]:
        """The methods of traits that a function leads to."""
        if not self.always[start]:
            raise LookupError(f"the IR has no body for {start}")
        edges = self.always if unwinding else self.normally
        reached = {start}
        pending = [start]
        while pending:
            symbol = pending.pop()
            if symbol not in self.methods or not stops(self.methods[symbol]):
                new = edges[symbol] - reached
                reached |= new
                pending += new
        return {self.methods[symbol] for symbol in reached if symbol in self.methods}
