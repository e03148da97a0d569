"""Finds what a fresh table says and the committed one does not."""

from collections.abc import Iterable, Iterator

from .bounds import Scope
from .syntax import Parser
from .terms import Predicate

WITH_FACTS = ("type ", "impl ", "fn ", "method ")


def split(line: str) -> tuple[str, list[str]]:
    """What a record is about, and its facts."""
    if not line.startswith(WITH_FACTS):
        return line, []
    about, _, facts = line.rpartition("\t")
    return about, facts.split(" | ") if facts else []


def parse_use(fact: str) -> tuple[Predicate, set[str]]:
    parser = Parser(fact.removeprefix("use "))
    subject = parser.type()
    parser.expect(":")
    predicate = Predicate(subject, parser.path())
    return predicate, set(parser.tokens) - {"[", "]", ""}


def implies(scope: Scope, known: str, fact: str) -> bool:
    if not (known.startswith("use ") and fact.startswith("use ")):
        return known in (fact, fact.replace("unwind ", "drop ", 1))
    known_predicate, known_methods = parse_use(known)
    predicate, methods = parse_use(fact)
    if known_methods:
        return predicate == known_predicate and bool(methods) and methods <= known_methods
    return predicate in scope.covered(known_predicate)


def lacking(scope: Scope, committed: Iterable[str], fresh: Iterable[str]) -> Iterator[str]:
    known = dict(map(split, committed))
    for about, facts in map(split, fresh):
        if about in known:
            for fact in facts:
                if not any(implies(scope, other, fact) for other in known[about]):
                    yield f"{about}\t{fact}"
        # Without a record of its own, a method has the facts of its impl.
        elif not about.startswith("method "):
            yield f"{about}\t(the whole record)"
