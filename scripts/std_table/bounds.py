"""What a signature alone allows. A generic function can only call what its bounds name, and drop what it owns."""

from collections.abc import Iterable, Iterator, Sequence

from .questions import Question
from .resolve import Resolver
from .terms import SELF, Drop, Fact, Predicate, Ty, Use, projection

COPY = "std::marker::Copy"
# Bounds of associated types can go on for ever, as those of a type whose iterator's items are iterable.
DEEPEST = 3


class Scope:
    """All that follows from some predicates."""

    def __init__(self, resolver: Resolver, predicates: Iterable[Predicate], equal: Iterable[tuple[Ty, Ty]]) -> None:
        self.resolver = resolver
        self.traits = resolver.items.traits
        self.equal = dict(equal)
        implied = [found for predicate in predicates for found in self.implied(predicate)]
        for predicate in implied:
            self.bind(predicate)
        self.predicates = list(dict.fromkeys(self.normal_predicate(predicate) for predicate in implied))

    def implied(self, predicate: Predicate, depth: int = 0) -> Iterator[Predicate]:
        """A predicate, its supertraits, and the bounds of its associated types."""
        yield predicate
        trait = self.traits[predicate.trait.head]
        arguments = trait.arguments(predicate.subject, predicate.trait)
        for inner in trait.generics.predicates:
            if inner.subject == SELF:
                yield from self.implied(inner.replace(arguments), depth)
            elif inner.subject.head == "as" and depth < DEEPEST:
                yield from self.implied(inner.replace(arguments), depth + 1)

    def bind(self, predicate: Predicate) -> None:
        for name, value in predicate.trait.bindings:
            if found := self.resolver.associated(predicate.subject, predicate.trait, name):
                left, right = self.normal(found), self.normal(value)
                if left.head != "as":
                    left, right = right, left
                if left.head == "as" and left not in right.parts():
                    self.equal |= {key.replace({left: right}): ty for key, ty in self.equal.items()}
                    self.equal[left] = right

    def normal(self, ty: Ty) -> Ty:
        ty = ty.map(self.normal)
        return self.normal(self.equal[ty]) if ty in self.equal else ty

    def normal_predicate(self, predicate: Predicate) -> Predicate:
        return predicate.unbound().map(self.normal)

    def associated(self, predicate: Predicate) -> dict[str, Ty]:
        names = self.traits[predicate.trait.head].types
        return {name: self.normal(projection(predicate.subject, predicate.trait, name)) for name in names}

    def open_types(self, params: Sequence[Ty]) -> list[Ty]:
        """The types that a caller chooses: the parameters, and their associated types that nothing fixes."""
        found = [ty for predicate in self.predicates for ty in self.associated(predicate).values()]
        return list(dict.fromkeys([*params, *(ty for ty in found if is_open(ty, params))]))

    def callable(self, predicate: Predicate) -> Iterator[Predicate]:
        """The predicate, or for a marker such as `Eq` the nearest supertraits with methods."""
        trait = self.traits[predicate.trait.head]
        if trait.methods:
            yield predicate.unbound()
        else:
            for inner in trait.generics.predicates:
                yield from self.callable(inner.replace(trait.arguments(predicate.subject, predicate.trait)))

    def covered(self, predicate: Predicate) -> set[Predicate]:
        """The predicates with methods that a `use` without a list stands for."""
        implied = map(self.normal_predicate, self.implied(predicate))
        return {found for found in implied if self.traits[found.trait.head].methods}

    def produced(self) -> Iterator[Ty]:
        """The types of which a method of a bound may hand over a value."""
        for predicate in self.predicates:
            trait = self.traits[predicate.trait.head]
            arguments = trait.arguments(predicate.subject, predicate.trait)
            for method in trait.methods.values():
                yield from (ty.replace(arguments) for ty in results(method.output) if ty in arguments)
            yield from self.associated(predicate).values()

    def tidy(self, facts: Iterable[Fact]) -> list[Fact]:
        """The same facts in order, without those that others imply."""
        unique = set(facts)
        whole = {use.predicate for use in unique if isinstance(use, Use) and not use.methods}
        for predicate in sorted(whole):
            if predicate in whole:
                whole -= self.covered(predicate) - {predicate}
        covered = {found for predicate in whole for found in self.covered(predicate)}
        listed: dict[Predicate, frozenset[str]] = {}
        for use in unique:
            if isinstance(use, Use) and use.methods and use.predicate not in covered:
                listed[use.predicate] = use.methods | listed.get(use.predicate, frozenset())
        uses = [Use(predicate) for predicate in whole] + [Use(*entry) for entry in listed.items()]
        drops = [drop for drop in unique if isinstance(drop, Drop) and not (drop.unwinding and Drop(drop.ty) in unique)]
        return [*sorted(uses, key=str), *sorted(drops, key=str)]


def mentions(ty: Ty, types: Iterable[Ty]) -> bool:
    return not set(ty.parts()).isdisjoint(types)


def is_open(ty: Ty, params: Sequence[Ty]) -> bool:
    """Whether this is an associated type that depends on the parameters."""
    return ty.head == "as" and mentions(ty, params)


def results(ty: Ty) -> Iterator[Ty]:
    """The parts of a result, apart from the subjects of its associated types."""
    yield ty
    if ty.head not in ("as", "::", "&"):
        for arg in ty.args:
            yield from results(arg)


def ownable(ty: Ty, shared: bool = False) -> Iterator[Ty]:
    """The parts of an input that could be moved out of it. Any named type may hide a `Cell`."""
    if ty.head in ("&", "&mut", "[]", "()"):
        for arg in ty.args:
            yield from ownable(arg, shared or ty.head == "&")
    elif ty.head == "as":
        yield from [] if shared else [ty]
    elif ty.args or not shared:
        yield from ty.parts()


def allowed(scope: Scope, question: Question) -> list[Fact]:
    facts: list[Fact] = []
    for predicate in question.predicates:
        facts += [Use(scope.normal_predicate(found)) for found in scope.callable(predicate)]
    owned = {part for ty in [*question.inputs, *scope.produced()] for part in ownable(scope.normal(ty))}
    # An associated type of a type that is not open, such as `<Vec<T> as IntoIterator>::Item`, may be any part of it.
    open_types = scope.open_types(question.types)
    owned |= {part for ty in owned if ty.head == "as" and ty not in open_types for part in ty.parts()}
    copied = {predicate.subject for predicate in scope.predicates if predicate.trait.head == COPY}
    facts += [Drop(ty) for ty in open_types if ty in owned and ty not in copied]
    return scope.tidy(facts)
