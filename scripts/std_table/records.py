"""Lays out the records. The columns are described in `scripts/std-table`."""

import re
from collections.abc import Callable, Iterable, Iterator

from .bounds import Question, mentions
from .items import Impl, Trait
from .resolve import Resolver
from .syntax import Generics, Signature
from .terms import SELF, Drop, Fact, Predicate, Ty, projection

NUMBER = re.compile(r"&?(std::num::\w+<)?[iuf](\d+|size)>?")
AUTO = re.compile(r"std::(marker::(Send|Sync|Unpin|Freeze)|panic::(Ref)?UnwindSafe)")

Answer = Callable[[Question], list[Fact]]


def record(*columns: str | Iterable[object]) -> str:
    return "\t".join(column if isinstance(column, str) else " | ".join(map(str, column)) for column in columns)


def with_defaults(generics: Generics) -> list[str]:
    return [f"{p} = {generics.defaults[p]}" if p in generics.defaults else str(p) for p in generics.params]


def written(predicates: list[Predicate]) -> list[Predicate]:
    return [predicate for predicate in dict.fromkeys(predicates) if not AUTO.fullmatch(predicate.trait.head)]


def head(impl: Impl) -> str:
    if Predicate(impl.self_type, Ty("std::marker::FnPtr")) in impl.generics.predicates:
        return "fn"
    return "_" if impl.self_type in impl.generics.params else impl.self_type.head


class Records:
    def __init__(self, resolver: Resolver, answer: Answer) -> None:
        self.resolver = resolver
        self.items = resolver.items
        self.answer = answer

    def all(self) -> Iterator[str]:
        for path, canonical in self.items.docs.names.items():
            yield record(f"name {path}", canonical)
        for path, (generics, value) in self.items.aliases.items():
            yield record(f"alias {path}", generics.params, str(self.resolver.type(value, [])))
        for path, generics in self.items.types.items():
            if generics.params:
                ty = Ty(path, tuple(generics.params))
                does = self.answer(Question(generics.types(), generics.predicates, [ty]))
                yield record(f"type {path}", with_defaults(generics), does)
        for trait in self.items.traits.values():
            yield from self.trait(trait)
        for path, signature in self.items.functions.items():
            yield from self.function(path, Generics(), None, signature)
        for impl in self.items.impls:
            for signature in impl.functions:
                yield from self.function(f"{head(impl)}::{signature.name}", impl.generics, impl.self_type, signature)
            if impl.trait:
                yield from self.impl(impl, impl.trait)

    def function(self, key: str, outer: Generics, self_type: Ty | None, signature: Signature) -> Iterator[str]:
        own = signature.generics
        if outer.params or own.params:
            predicates = outer.predicates + own.predicates
            does = self.answer(Question(outer.types() + own.types(), predicates, signature.inputs))
            yield record(f"fn {key}", outer.params, own.params, str(self_type or ""), written(predicates), does)

    def trait(self, trait: Trait) -> Iterator[str]:
        provided = [name for name in trait.methods if name not in trait.required]
        yield record(
            f"trait {trait.path}",
            with_defaults(trait.generics),
            written(trait.generics.predicates),
            trait.required,
            [*provided, *trait.types, *trait.constants],
        )
        itself = Predicate(SELF, trait.reference())
        for name, signature in trait.methods.items():
            own = signature.generics
            outer = [SELF, *trait.generics.params]
            question = Question([SELF, *trait.generics.types(), *own.types()], [itself, *own.predicates], signature.inputs)
            does = self.answer(question)
            if name in trait.required:
                does = own_facts(does, own)
            yield record(f"fn {trait.path}::{name}", outer, own.params, "Self", written(question.predicates), does)

    def impl(self, impl: Impl, reference: Ty) -> Iterator[str]:
        if not impl.generics.types() and (not impl.types or NUMBER.fullmatch(str(impl.self_type))):
            return
        trait = self.items.traits[reference.head]
        arguments = trait.arguments(impl.self_type, reference)
        equal = {projection(impl.self_type, reference, name): ty for name, ty in impl.types.items()}
        inputs = [ty.replace(arguments) for name in impl.methods for ty in trait.methods[name].inputs]
        inputs += reference.args if any(trait.methods[name].generics.params for name in impl.methods) else []
        does = self.answer(Question(impl.generics.types(), impl.generics.predicates, inputs, equal))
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


def own_facts(facts: list[Fact], own: Generics) -> list[Fact]:
    """The facts about a method's own parameters."""
    return [f for f in facts if mentions(f.ty if isinstance(f, Drop) else f.predicate.subject, own.params)]
