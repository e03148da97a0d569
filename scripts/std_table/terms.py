"""Types, predicates and facts, and how the table spells them. None of them has lifetimes."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

POINTERS = {"&": "&", "&mut": "&mut ", "*const": "*const ", "*mut": "*mut "}


class Ty(NamedTuple):
    """A type, a constant, or a trait with its arguments.

    The head is a path, a name, a key of POINTERS, or one of:
      `[]`           the element and, for an array, the length
      `()`           the elements
      `fn`           the inputs, then the output
      `dyn`, `impl`  the traits
      `as`           the subject, the trait and the name of an associated type
      `::`           the subject and the name, while the trait of `T::Item` is not yet known
    """

    head: str
    args: tuple["Ty", ...] = ()
    bindings: tuple[tuple[str, "Ty"], ...] = ()

    def __str__(self) -> str:
        return spell(self, str)

    def map(self, change: Callable[["Ty"], "Ty"]) -> "Ty":
        """Changes the direct parts that are types."""
        if self.head in ("as", "::"):
            return Ty(self.head, (*map(change, self.args[:-1]), self.args[-1]))
        return Ty(self.head, tuple(map(change, self.args)), tuple((n, change(t)) for n, t in self.bindings))

    def replace(self, by: Mapping["Ty", "Ty"]) -> "Ty":
        return by[self] if self in by else self.map(lambda part: part.replace(by))

    def parts(self) -> Iterator["Ty"]:
        """This type and every type inside it."""
        yield self
        for arg in self.args[:-1] if self.head in ("as", "::") else self.args:
            yield from arg.parts()
        for _, bound in self.bindings:
            yield from bound.parts()

    def unbound(self) -> "Ty":
        return Ty(self.head, self.args)


SELF = Ty("Self")
UNIT = Ty("()")
DROP = Ty("std::ops::Drop")


def projection(subject: Ty, trait: Ty, name: str) -> Ty:
    return Ty("as", (subject, trait.unbound(), Ty(name)))


def spell(ty: Ty, inner: Callable[[Ty], str]) -> str:
    """Writes the outermost layer of a type as rustc does, and leaves its parts to `inner`."""
    args = [inner(arg) for arg in ty.args]
    match ty.head:
        case head if head in POINTERS:
            return POINTERS[head] + args[0]
        case "[]":
            return f"[{'; '.join(args)}]"
        case "()":
            return f"({args[0]},)" if len(args) == 1 else f"({', '.join(args)})"
        case "fn":
            return f"fn({', '.join(args[:-1])})" + ("" if ty.args[-1] == UNIT else f" -> {args[-1]}")
        case "dyn" | "impl":
            return f"{ty.head} {' + '.join(args)}"
        case "as":
            return f"<{args[0]} as {args[1]}>::{ty.args[2].head}"
    args += [f"{name} = {inner(bound)}" for name, bound in ty.bindings]
    return f"{ty.head}<{', '.join(args)}>" if args else ty.head


class Predicate(NamedTuple):
    subject: Ty
    trait: Ty

    def __str__(self) -> str:
        return f"{self.subject}: {self.trait}"

    def map(self, change: Callable[[Ty], Ty]) -> "Predicate":
        return Predicate(change(self.subject), change(self.trait))

    def replace(self, by: Mapping[Ty, Ty]) -> "Predicate":
        return self.map(lambda ty: ty.replace(by))

    def unbound(self) -> "Predicate":
        return Predicate(self.subject, self.trait.unbound())


class Use(NamedTuple):
    """May call these methods. With none listed: any, and those of the supertraits and associated types."""

    predicate: Predicate
    methods: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"use {self.predicate}" + (f" [{' '.join(sorted(self.methods))}]" if self.methods else "")


class Drop(NamedTuple):
    ty: Ty
    unwinding: bool = False

    def __str__(self) -> str:
        return f"{'unwind' if self.unwinding else 'drop'} {self.ty}"


Fact = Use | Drop
