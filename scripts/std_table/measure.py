"""Narrows what the bounds allow to what an instance of the function reaches."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .bounds import Scope, allowed
from .compiler import Compiler, root
from .ir import Method, Module
from .items import Items
from .pages import source_text
from .probes import Probe
from .questions import Question
from .resolve import Resolver
from .terms import Drop, Fact, Predicate, Ty, Use

# Which of their methods std calls depends on the type, so these get no list of methods.
WHOLE = re.compile(r"std::(iter::\w*Iterator(?<!IntoIterator)(?<!FromIterator)|ops::(Async)?Fn\w*|str::pattern::\w+)")
# Its two impls differ only in whether the writer is sized, and every `write!` goes through it.
SAME_CALLS = {"SpecWriteFmt"}
PROBE = re.compile(r"probes::m\d+::Probe(\d+)")
BATCH = 500


def specialised(items: Items) -> set[str]:
    """The bare names of the private traits through which std picks its code by the type."""
    found = set()
    for file in (items.docs.root / "src").rglob("*.rs.html"):
        if b"default <span" in file.read_bytes():
            for impl in re.split(r"^ *(?:unsafe )?impl\b", source_text(file), flags=re.MULTILINE)[1:]:
                trait = re.search(r"(\w+)(?:<[^{]*>)?\s+for ", re.sub(r"^<.*?>\s", "", impl, flags=re.DOTALL))
                if trait and re.search(r"\bdefault (const |unsafe )*fn ", impl):
                    found.add(trait[1])
    # Of the public traits only those of iterators are specialised, and they are in WHOLE.
    return found - {path.rpartition("::")[2] for path in items.traits} - SAME_CALLS


class Trace:
    """Reads the facts out of the IR for one probe."""

    def __init__(self, probe: Probe, special: set[str]) -> None:
        self.probe = probe
        self.scope = probe.scope
        self.special = special
        self.allowed = allowed(probe.scope, probe.question)

    def subject(self, method: Method) -> Ty | None:
        found = PROBE.fullmatch(method.subject)
        return self.probe.types[int(found[1])] if found else None

    def bounds(self, method: Method) -> list[Predicate]:
        """The bounds that a call of this method uses. A trait's arguments are not told apart."""
        subject = self.subject(method)
        if not subject:
            return []
        trait = self.probe.items.docs.canonical(method.trait)
        question = self.probe.question
        itself = question.trait and (question.owner, question.trait.head, question.name)
        if (subject, trait, method.name) == itself:
            return []
        return [p for p in self.scope.predicates if p.subject == subject and p.trait.head == trait]

    def stops(self, method: Method) -> bool:
        """Whether this is a provided method that the linker looks up for itself, as the type may override it."""
        for bound in self.bounds(method):
            trait = self.scope.traits[bound.trait.head]
            signature = trait.methods.get(method.name)
            if signature and signature.stable and method.name not in trait.required:
                return not signature.generics.params and not WHOLE.fullmatch(trait.path)
        return False

    def facts(self, module: Module, start: str) -> list[Fact]:
        facts: list[Fact] = []
        normally = module.reach(start, False, self.stops)
        for method in module.reach(start, True, self.stops):
            subject = self.subject(method)
            trait = method.trait.rpartition("::")[2]
            # A closure that is called by value is consumed, and its body may not be where that shows.
            if subject and (trait, method.name) in (("Drop", "drop"), ("FnOnce", "call_once")):
                facts.append(Drop(subject, method not in normally))
            for bound in self.bounds(method):
                facts += self.called(bound, method)
            # For other types than the probes, std may take another path and call other methods.
            if trait in self.special:
                facts += [fact for fact in self.allowed if isinstance(fact, Use)]
        # Only calls on probes are traced.
        for bound in map(self.scope.normal_predicate, self.probe.question.predicates):
            if bound.subject in self.probe.stand_ins:
                facts += [Use(bound)] if self.scope.traits[bound.trait.head].methods else []
            elif bound.subject not in self.probe.types:
                facts += map(Use, self.scope.callable(bound))
        return widen(self.scope, facts)

    def called(self, bound: Predicate, method: Method) -> Iterator[Fact]:
        trait = self.scope.traits[bound.trait.head]
        if WHOLE.fullmatch(trait.path):
            yield Use(bound)
        elif method.name in trait.methods:
            yield Use(bound, frozenset([method.name]))
        if method.name in trait.required:
            yield from self.handed_over(self.probe.types[int(index)] for index in PROBE.findall(method.arguments))

    def handed_over(self, types: Iterable[Ty]) -> Iterator[Fact]:
        """A probe's generic method does nothing with its type arguments. A real one may do all that it can."""
        pending = list(types)
        seen = set()
        while pending:
            ty = pending.pop()
            if ty in seen:
                continue
            seen.add(ty)
            if Drop(ty) in self.allowed:
                yield Drop(ty)
            for bound in self.scope.predicates:
                if bound.subject == ty:
                    yield from map(Use, self.scope.callable(bound))
                    for related in [bound.trait, *self.scope.associated(bound).values()]:
                        pending += [part for part in related.parts() if part in self.probe.types]


def widen(scope: Scope, facts: list[Fact]) -> list[Fact]:
    """Says the same more briefly: a bound of which everything is called needs no list."""
    facts = scope.tidy(facts)
    uses = [fact for fact in facts if isinstance(fact, Use)]
    complete = {use.predicate for use in uses if use.methods == set(scope.traits[use.predicate.trait.head].methods)}
    covered = complete | {found for use in uses if not use.methods for found in scope.covered(use.predicate)}
    return scope.tidy([*facts, *(Use(predicate) for predicate in complete if scope.covered(predicate) <= covered)])


def measure(resolver: Resolver, questions: Iterable[Question]) -> dict[Question, list[Fact]]:
    """The facts for each question whose probe compiles."""
    special = specialised(resolver.items)
    probes = [Probe(Scope(resolver, asked.predicates, asked.equal), asked) for asked in questions]
    # Probes with the same definitions share their instances of std when they are compiled together.
    probes.sort(key=lambda probe: probe.definitions)
    measured = {}
    with TemporaryDirectory() as folder:
        compiler = Compiler(Path(folder))
        for start in range(0, len(probes), BATCH):
            for indices, text in compiler.compile(dict(enumerate(probes[start : start + BATCH], start))):
                module = Module(text)
                for index in indices:
                    measured[probes[index].question] = Trace(probes[index], special).facts(module, root(index))
    return measured
