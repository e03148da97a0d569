"""Writes the Rust that instantiates a function with probes: types that do nothing but meet its bounds."""

import re

from .bounds import COPY, Scope, mentions
from .questions import Question
from .terms import DROP, Predicate, Ty, spell

# Only std can implement these, and only for types with nothing to drop, so one of those types stands in.
STAND_INS = {
    "std::slice::SliceIndex": "std::ops::Range<usize>",
    "std::num::ZeroablePrimitive": "u8",
    "std::marker::FnPtr": "fn()",
}
TUPLE = "std::marker::Tuple"
ALWAYS_IMPLEMENTED = {"std::any::Any", "std::ptr::Pointee", TUPLE}
CONSTANTS = {"usize": "2", "bool": "true"}


class Probe:
    """`definitions` declares `Probe0`, `Probe1`... for `types`, and `address` is an expression that uses them."""

    def __init__(self, scope: Scope, question: Question) -> None:
        self.scope = scope
        self.question = question
        self.items = scope.resolver.items
        self.lifetimes: list[str] = []
        self.stand_ins = {
            subject: STAND_INS[trait.head]
            for subject, trait in scope.predicates
            if trait.head in STAND_INS and subject in question.types
        }
        self.types = [ty for ty in scope.open_types(question.types) if self.chosen(ty)]
        self.rust = {ty: f"Probe{index}" for index, ty in enumerate(self.types)}
        for predicate in scope.predicates:
            if predicate.trait.head == TUPLE and predicate.subject in self.types:
                self.rust[predicate.subject] = f"({self.rust[predicate.subject]},)"
        self.rust |= self.stand_ins | {param: CONSTANTS.get(ty, "_") for param, ty in question.consts}
        # The impl that the documentation shows as `From<[T; N]> for (T,)` does not declare its `N`.
        self.rust.setdefault(Ty("N"), "2")
        impls = [self.impl(predicate) for predicate in scope.predicates if self.needs_impl(predicate)]
        structs = [self.struct(index, ty) for index, ty in enumerate(self.types)]
        self.definitions = self.with_real_paths(" ".join(structs + impls))
        self.address = self.with_real_paths(self.function())

    def with_real_paths(self, rust: str) -> str:
        return re.sub(r"\bstd(::\w+)+", lambda path: self.items.docs.unexported.get(path[0], path[0]), rust)

    def chosen(self, ty: Ty) -> bool:
        """Whether a type is ours to choose. An associated type is if we write the impl that defines it."""
        if ty.head != "as":
            return ty not in self.stand_ins
        return self.needs_impl(Predicate(ty.args[0], ty.args[1]))

    def is_probe(self, ty: Ty) -> bool:
        return self.chosen(ty) and (ty.head == "as" or ty in self.question.types)

    def needs_impl(self, predicate: Predicate) -> bool:
        trait = self.items.traits[predicate.trait.head]
        if trait.auto or trait.path in ALWAYS_IMPLEMENTED or predicate.subject in self.stand_ins:
            return False
        if self.is_probe(predicate.subject):
            return True
        # A bound such as `Vec<u8>: From<T>`. Calls to it are not traced, so none may be handed a type.
        generic = any(method.generics.params for method in trait.methods.values())
        return not generic and any(map(self.is_probe, predicate.trait.args))

    def struct(self, index: int, ty: Ty) -> str:
        drop = f" impl Drop for Probe{index} {{ fn drop(&mut self) {{}} }}"
        return f"pub struct Probe{index}(u64);" + ("" if Predicate(ty, Ty(COPY)) in self.scope.predicates else drop)

    def fresh_lifetime(self) -> str:
        self.lifetimes.append(f"'fresh{len(self.lifetimes)}")
        return self.lifetimes[-1]

    def write(self, ty: Ty, lifetime: str | None) -> str:
        """A type as Rust, with one lifetime throughout, or with a fresh one in each place."""
        if ty in self.rust:
            return self.rust[ty]
        if ty.head == "()" and self.question.variadic:
            # The last element takes other paths than the rest.
            ty = Ty("()", ty.args * 2)
        if ty.head == "fn":
            lifetime = "'_"
        if ty.head in ("&", "&mut"):
            mutable = "mut " if ty.head == "&mut" else ""
            return f"&{lifetime or self.fresh_lifetime()} {mutable}({self.write(ty.args[0], lifetime)})"
        if ty.head == "as":
            return spell(ty, lambda part: part.head if part is ty.args[2] else self.write(part, lifetime))
        trait = self.items.traits.get(ty.head)
        declared = trait.generics if trait else self.items.types.get(ty.head)
        lifetimes = [Ty(lifetime or self.fresh_lifetime()) for _ in declared.lifetimes] if declared else []
        return spell(ty._replace(args=(*lifetimes, *ty.args)), lambda part: self.write(part, lifetime))

    def impl(self, predicate: Predicate) -> str:
        """An impl for all lifetimes, since the bound may have been `for<'a>`."""
        trait = self.items.traits[predicate.trait.head]
        self.lifetimes = []
        names = [*trait.generics.lifetimes, *(param.head for param in trait.generics.params)]
        args = [self.fresh_lifetime() for _ in trait.generics.lifetimes]
        args += [self.write(arg, None) for arg in predicate.trait.args]
        subject = self.write(predicate.subject, None)
        # What a closure returns may borrow from its argument.
        borrowed = self.lifetimes[0] if self.lifetimes else "'static"
        members = [
            f"type {name}<{', '.join(trait.types[name])}> = {self.write(ty, borrowed)};"
            for name, ty in self.scope.associated(predicate).items()
        ]
        given = dict(zip(names, args))
        for name in trait.required:
            signature = re.sub(r"(?<![\w:])'?\w+", lambda word: given.get(word[0], word[0]), trait.methods[name].text)
            members.append(f"{signature} {{ loop {{}} }}")
        header = f"impl<{', '.join(self.lifetimes)}> {trait.path}<{', '.join(args)}> for {subject}"
        return f"{'unsafe ' if trait.unsafe else ''}{header} {{ {' '.join(members)} }}"

    def function(self) -> str:
        question = self.question

        def write(ty: Ty) -> str:
            return self.write(self.scope.normal(ty), "'_")

        if question.owner and question.trait == DROP:
            # A destructor cannot be named. The glue runs it, and drops the fields too.
            return f"std::ptr::drop_in_place::<{write(question.owner)}> as *const ()"
        path = f"{question.name}::<{', '.join(map(write, question.explicit))}>"
        if question.owner:
            path = f"<{write(question.owner)}{f' as {write(question.trait)}' if question.trait else ''}>::{path}"
        # An `impl Trait` argument has no place in a turbofish, but the type of a function pointer can fix it.
        anonymous = [ty for ty in question.types if re.fullmatch(r"(Own)?I\d", ty.head)]
        if any(mentions(ty, anonymous) for ty in question.inputs):
            inputs = [write(ty) if mentions(ty, anonymous) else "_" for ty in question.inputs]
            return f"{{ let pointer: unsafe fn({', '.join(inputs)}) -> _ = {path}; pointer as *const () }}"
        return f"{path} as *const ()"
