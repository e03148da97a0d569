"""Brings the items into the table's form: no aliases, no allocators, and nothing left to a default or to context."""

from collections.abc import Iterator

from .items import Impl, Items
from .syntax import Generics, Signature
from .terms import SELF, Predicate, Ty, projection

ALLOCATOR = "std::alloc::Allocator"
GLOBAL = Ty("std::alloc::Global")
# These give a function nothing to call. Those without a path are private, and so have no page to tell us that.
IGNORED = {f"std::marker::{name}" for name in ("Sized", "MetaSized", "PointeeSized", "Destruct")}
IGNORED |= {"Sealed", "Recyclable", "std::ptr::Thin"}


def allocators(generics: Generics) -> list[Ty]:
    bounded = [predicate.subject for predicate in generics.predicates if predicate.trait.head == ALLOCATOR]
    return [param for param in generics.params if param in bounded or generics.defaults.get(param) == GLOBAL]


class Resolver:
    def __init__(self, items: Items) -> None:
        self.items = items
        declared = items.types | {path: trait.generics for path, trait in items.traits.items()}
        # Copies, since resolving a declaration removes its allocator and its users still pass one.
        self.declared = {
            path: (list(generics.params), dict(generics.defaults), allocators(generics))
            for path, generics in declared.items()
        }

    def type(self, ty: Ty, scope: list[Predicate], subject: Ty = SELF) -> Ty:
        """`subject` is what `Self` means in the defaults, if `ty` is a trait."""
        if ty.head == "::":
            return self.shorthand(self.type(ty.args[0], scope), ty.args[1].head, scope)
        if ty.head == "as":
            inner = self.type(ty.args[0], scope)
            name = ty.args[2].head
            return self.associated(inner, self.type(ty.args[1], scope, inner), name) or ty
        ty = ty.map(lambda part: self.type(part, scope))
        if ty.head in self.items.aliases:
            generics, value = self.items.aliases[ty.head]
            return self.type(value, []).replace(dict(zip(generics.params, ty.args)))
        if ty.head not in self.declared:
            return ty
        params, defaults, removed = self.declared[ty.head]
        given = {SELF: subject, **dict(zip(params, ty.args))}
        kept = [param for param in params if param not in removed]
        for param in kept:
            if param not in given and param in defaults:
                given[param] = self.type(defaults[param], []).replace(given)
        return ty._replace(args=tuple(given[param] for param in kept if param in given))

    def ancestors(self, subject: Ty, reference: Ty) -> Iterator[Ty]:
        """A trait and all its supertraits."""
        yield reference
        if trait := self.items.traits.get(reference.head):
            for predicate in trait.generics.predicates:
                if predicate.subject == SELF:
                    parent = self.type(predicate.trait.unbound(), [])
                    yield from self.ancestors(subject, parent.replace(trait.arguments(subject, reference)))

    def associated(self, subject: Ty, reference: Ty, name: str) -> Ty | None:
        """The projection through whichever of a trait and its supertraits declares the name."""
        for ancestor in self.ancestors(subject, reference):
            if ancestor.head in self.items.traits and name in self.items.traits[ancestor.head].types:
                return projection(subject, ancestor, name)
        return None

    def shorthand(self, subject: Ty, name: str, scope: list[Predicate]) -> Ty:
        for predicate in scope:
            declares = self.associated(subject, predicate.trait, name)
            if declares and self.type(predicate.subject, [p for p in scope if p != predicate]) == subject:
                return self.type(declares, scope)
        raise LookupError(f"no trait gives {subject} a type {name}")

    def generics(self, generics: Generics, outer: list[Predicate], selves: dict[Ty, Ty]) -> None:
        scope = generics.predicates + outer
        removed = allocators(generics)
        predicates = []
        for predicate in generics.predicates:
            subject = self.type(predicate.subject, scope)
            if predicate.trait.head in IGNORED or subject in removed:
                continue
            if predicate.trait.head not in self.items.traits:
                raise LookupError(f"nothing says what the bound {predicate} allows")
            predicates.append(Predicate(subject, self.type(predicate.trait, scope, subject)).replace(selves))
        generics.predicates = list(dict.fromkeys(predicates))
        generics.params = [param for param in generics.params if param not in removed]
        generics.defaults = {param: self.type(ty, scope) for param, ty in generics.defaults.items()}

    def signature(self, signature: Signature, outer: list[Predicate], selves: dict[Ty, Ty]) -> None:
        scope = signature.generics.predicates + outer
        removed = allocators(signature.generics)
        signature.explicit = [GLOBAL if param in removed else param for param in signature.explicit]
        signature.inputs = [self.type(ty, scope).replace(selves) for ty in signature.inputs]
        self.generics(signature.generics, outer, selves)

    def impl(self, impl: Impl) -> None:
        scope = list(impl.generics.predicates)
        removed = allocators(impl.generics)
        impl.self_type = self.type(impl.self_type, scope)
        selves = {SELF: impl.self_type}
        if impl.trait:
            scope.append(Predicate(SELF, impl.trait))
            impl.trait = self.type(impl.trait.unbound(), scope).replace(selves)
        impl.types = {name: self.type(ty, scope).replace(selves) for name, ty in impl.types.items()}
        for signature in impl.functions:
            own = signature.generics
            own.predicates = [predicate for predicate in own.predicates if predicate.subject not in removed]
            self.signature(signature, scope, selves)
        self.generics(impl.generics, scope, selves)


def resolve(items: Items) -> Resolver:
    resolver = Resolver(items)
    items.impls = [impl for impl in items.impls if not impl.trait or impl.trait.head != ALLOCATOR]
    for trait in items.traits.values():
        scope = [Predicate(SELF, trait.reference()), *trait.generics.predicates]
        for signature in trait.methods.values():
            resolver.signature(signature, scope, {})
        resolver.generics(trait.generics, scope, {})
    for generics in items.types.values():
        resolver.generics(generics, [], {})
    for signature in items.functions.values():
        resolver.signature(signature, [], {})
    for impl in items.impls:
        resolver.impl(impl)
    return resolver
