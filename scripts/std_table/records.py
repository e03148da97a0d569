"""Lays out the records. The columns are described in `scripts/std-table`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from . import questions
from .bounds import Scope, allowed, mentions
from .items import Impl, Trait
from .questions import Question
from .resolve import Resolver
from .syntax import Generics, Signature
from .terms import DROP, SELF, Drop, Fact, Predicate, Ty, Use

NUMBER = re.compile(r"&?(std::num::\w+<)?[iuf](\d+|size)>?")
AUTO = re.compile(r"std::(marker::(Send|Sync|Unpin|Freeze)|panic::(Ref)?UnwindSafe)")


def record(*columns: str | Iterable[object]) -> str:
    return "\t".join(column if isinstance(column, str) else " | ".join(map(str, column)) for column in columns)


def with_defaults(generics: Generics) -> list[str]:
    return [f"{p} = {generics.defaults[p]}" if p in generics.defaults else str(p) for p in generics.params]


def written(predicates: Iterable[Predicate]) -> list[Predicate]:
    return [predicate for predicate in dict.fromkeys(predicates) if not AUTO.fullmatch(predicate.trait.head)]


def head(impl: Impl) -> str:
    if Predicate(impl.self_type, Ty("std::marker::FnPtr")) in impl.generics.predicates:
        return "fn"
    return "_" if impl.self_type in impl.generics.params else impl.self_type.head


class Records:
    """Without a measurement, a question is answered from its bounds."""

    def __init__(self, resolver: Resolver, measured: dict[Question, list[Fact]]) -> None:
        self.resolver = resolver
        self.items = resolver.items
        self.measured = measured
        self.unmeasured: dict[Question, None] = {}
        self.overridden = {(impl.trait.head, name) for impl in self.items.impls if impl.trait for name in impl.methods}
        self.impls: dict[Ty | None, list[Impl]] = defaultdict(list)
        for impl in self.items.impls:
            self.impls[impl.trait].append(impl)
        self.redundant: set[str] = set()
        """The `method` records that only repeat their impl's."""

    def scope(self, question: Question) -> Scope:
        return Scope(self.resolver, question.predicates, question.equal)

    def answer(self, question: Question) -> list[Fact]:
        if question in self.measured:
            return self.measured[question]
        if question.types:
            self.unmeasured[question] = None
        return allowed(self.scope(question), question)

    def questions(self) -> list[Question]:
        """Those that laying out the records asks, and that have no measurement."""
        list(self.all())
        return list(self.unmeasured)

    def all(self) -> Iterator[str]:
        for path, canonical in self.items.docs.names.items():
            yield record(f"name {path}", canonical)
        for path, (generics, value) in self.items.aliases.items():
            yield record(f"alias {path}", generics.params, str(self.resolver.type(value, [])))
        for path, generics in self.items.types.items():
            if generics.params:
                yield record(f"type {path}", with_defaults(generics), self.answer(questions.dropping(path, generics)))
        for trait in self.items.traits.values():
            yield from self.trait(trait)
        for path, signature in self.items.functions.items():
            yield from self.function(path, path, signature, Generics(), None)
        for impl in self.items.impls:
            for signature in impl.functions:
                key = f"{head(impl)}::{signature.name}"
                yield from self.function(key, signature.name, signature, impl.generics, impl.self_type)
            if impl.trait:
                yield from self.impl(impl, impl.trait)

    def function(self, key: str, name: str, signature: Signature, outer: Generics, owner: Ty | None) -> Iterator[str]:
        if outer.params or signature.generics.params:
            question = questions.function(name, signature, outer, owner)
            yield function_record(key, outer, signature, question, self.answer(question))

    def trait(self, trait: Trait) -> Iterator[str]:
        provided = [name for name in trait.methods if name not in trait.required]
        yield record(
            f"trait {trait.path}",
            with_defaults(trait.generics),
            written(trait.generics.predicates),
            trait.required,
            [*provided, *trait.types, *trait.constants],
        )
        outer = questions.trait_generics(trait)
        for name, signature in trait.methods.items():
            question = questions.function(name, signature, outer, SELF, trait.reference())
            does = self.answer(question) if name in provided else []
            if name in trait.required or (trait.path, name) in self.overridden:
                does = self.scope(question).tidy([*does, *self.any_impl_does(question, signature.generics)])
            yield function_record(f"{trait.path}::{name}", outer, signature, question, does)

    def any_impl_does(self, question: Question, own: Generics) -> Iterator[Fact]:
        """What a method's own parameters and bounds allow. The record of an impl does not speak of those."""
        scope = self.scope(question)
        for predicate in own.predicates:
            yield from (Use(scope.normal_predicate(found)) for found in scope.callable(predicate))
        yield from (f for f in allowed(scope, question) if isinstance(f, Drop) and mentions(f.ty, own.params))

    def impl(self, impl: Impl, reference: Ty) -> Iterator[str]:
        if not impl.generics.types() and (not impl.types or NUMBER.fullmatch(str(impl.self_type))):
            return
        trait = self.items.traits[reference.head]
        parents = list(self.resolver.ancestors(impl.self_type, reference))[1:]
        equal = questions.associated_types(impl, [other for parent in parents for other in self.impls[parent]])
        scope = Scope(self.resolver, impl.generics.predicates, equal)
        # The facts about a method's own parameters are in the record of the trait's method.
        known = [*scope.open_types(impl.generics.types()), *scope.predicates]
        methods = {}
        # MIR calls the destructor of a `Box` by name once the contents are gone. It only frees the memory.
        if impl.generics.types() and (reference, head(impl)) != (DROP, "std::boxed::Box"):
            for name in impl.methods:
                facts = self.answer(questions.method(impl, trait, trait.methods[name], equal))
                methods[name] = [f for f in facts if (f.ty if isinstance(f, Drop) else f.predicate) in known]
        does = scope.tidy(fact for facts in methods.values() for fact in facts)
        yield record(
            f"impl {trait.path} {head(impl)}",
            impl.generics.params,
            str(impl.self_type),
            str(reference),
            written(impl.generics.predicates),
            [f"{name} = {ty}" for name, ty in impl.types.items()],
            impl.methods,
            does,
        )
        for name, facts in methods.items():
            line = record(f"method {trait.path} {head(impl)} {name}", str(impl.self_type), str(reference), facts)
            if facts == does:
                self.redundant.add(line)
            yield line


def function_record(key: str, outer: Generics, signature: Signature, question: Question, does: list[Fact]) -> str:
    own = signature.generics.params
    return record(f"fn {key}", outer.params, own, str(question.owner or ""), written(question.predicates), does)
