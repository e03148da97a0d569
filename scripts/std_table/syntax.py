"""Parses the signatures that rustdoc prints."""

import re
from dataclasses import dataclass, field

from .terms import SELF, UNIT, Predicate, Ty

TOKEN = re.compile(r"""'\w+|"[^"]*"|\w+(?:::\w+)*|::|->|\.\.\.|\S""")
QUALIFIERS = {"pub", "const", "async", "unsafe", "safe", "auto", "default", "extern", '"C"', '"rust-call"'}


@dataclass
class Generics:
    params: list[Ty] = field(default_factory=list)
    consts: dict[Ty, str] = field(default_factory=dict)
    defaults: dict[Ty, Ty] = field(default_factory=dict)
    lifetimes: list[str] = field(default_factory=list)
    predicates: list[Predicate] = field(default_factory=list)

    def types(self) -> list[Ty]:
        return [param for param in self.params if param not in self.consts]


@dataclass
class Signature:
    name: str
    generics: Generics
    inputs: list[Ty]
    output: Ty
    explicit: list[Ty]
    """The arguments of a turbofish."""
    text: str
    stable: bool = True


class Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = ["", *reversed(TOKEN.findall(text))]
        self.generics = Generics()

    def peek(self) -> str:
        return self.tokens[-1]

    def take(self) -> str:
        if not self.peek():
            raise SyntaxError(f"ends too early: {self.text}")
        return self.tokens.pop()

    def eat(self, *tokens: str) -> bool:
        return self.peek() in tokens and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.eat(token):
            raise SyntaxError(f"expected {token} at {self.peek()}: {self.text}")

    def lifetime(self) -> bool:
        return self.peek().startswith("'") and bool(self.take())

    def binder(self) -> None:
        if self.eat("for"):
            while self.take() != ">":
                pass

    def qualifiers(self) -> None:
        while self.eat(*QUALIFIERS):
            pass

    def types(self, closing: str) -> list[Ty]:
        types = []
        while not self.eat(closing):
            if self.tokens[-2] == ":":
                del self.tokens[-2:]
            types.append(self.type())
            self.eat(",")
        return types

    def type(self) -> Ty:
        self.binder()
        if self.eat("&"):
            self.lifetime()
            return Ty("&mut" if self.eat("mut") else "&", (self.type(),))
        if self.eat("*"):
            return Ty("*" + self.take(), (self.type(),))
        if self.eat("["):
            element = self.type()
            self.eat(";")
            return Ty("[]", (element, *self.types("]")))
        if self.eat("("):
            return self.parenthesised()
        if self.peek() in ("dyn", "impl"):
            head, (first, *rest) = self.take(), self.bounds()
            return Ty(head, (first, *sorted(rest)))
        if self.peek() in ("unsafe", "extern", "fn"):
            self.qualifiers()
            self.expect("fn")
            self.expect("(")
            return Ty("fn", (*self.types(")"), self.output()))
        if self.eat("<"):
            subject = self.type()
            self.expect("as")
            trait = self.path()
            self.expect(">")
            self.expect("::")
            return Ty("as", (subject, trait, self.path()))
        path = self.path()
        if not path.head[0].isupper():
            return path
        subject, *names = map(Ty, path.head.split("::"))
        for name in names:
            subject = Ty("::", (subject, name))
        return subject if names else path

    def parenthesised(self) -> Ty:
        if self.eat(")"):
            return UNIT
        first = self.type()
        if self.eat(")"):
            return first
        self.expect(",")
        return Ty("()", (first, *self.types(")")))

    def output(self) -> Ty:
        return self.type() if self.eat("->") else UNIT

    def path(self) -> Ty:
        head = self.take()
        if re.search(r"Fn(Mut|Once)?$", head) and self.eat("("):
            return Ty(head, (Ty("()", tuple(self.types(")"))),), (("Output", self.output()),))
        args, bindings = [], []
        if self.eat("<"):
            while not self.eat(">"):
                if not self.lifetime():
                    arg = self.type()
                    if self.eat("="):
                        bindings.append((arg.head, self.type()))
                    elif self.eat(":"):
                        bindings.append((arg.head + ":", Ty("impl", tuple(self.bounds()))))
                    else:
                        args.append(arg)
                self.eat(",")
        return Ty(head, tuple(args), tuple(bindings))

    def bounds(self) -> list[Ty]:
        traits = []
        while self.peek() not in (",", ""):
            self.binder()
            if self.eat("?"):
                self.path()
            elif not self.lifetime():
                traits.append(self.path())
            if not self.eat("+"):
                break
        return traits

    def bound(self, subject: Ty) -> None:
        """Reads the `: A + B` after a subject, if there is one."""
        if self.eat(":"):
            for trait in self.bounds():
                self.require(subject, trait)

    def require(self, subject: Ty, trait: Ty) -> None:
        """Adds a predicate, and one more for each bound written inside it as in `Iterator<Item: Debug>`."""
        equal = tuple(binding for binding in trait.bindings if not binding[0].endswith(":"))
        self.generics.predicates.append(Predicate(subject, trait._replace(bindings=equal)))
        for name, bounds in trait.bindings:
            for inner in bounds.args if name.endswith(":") else ():
                self.require(Ty("::", (subject, Ty(name[:-1]))), inner)

    def parameters(self) -> None:
        if not self.eat("<"):
            return
        while not self.eat(">"):
            constant = self.eat("const")
            param = Ty(self.take())
            if param.head.startswith("'"):
                self.generics.lifetimes.append(param.head)
            else:
                self.generics.params.append(param)
            if constant:
                self.expect(":")
                self.generics.consts[param] = self.type().head
            self.bound(param)
            if self.eat("="):
                self.generics.defaults[param] = self.type()
            self.eat(",")

    def where(self) -> None:
        if self.eat("where"):
            while self.peek() not in ("", "{", ";", "="):
                self.bound(UNIT if self.lifetime() else self.type())
                self.eat(",")

    def name_impl_traits(self, ty: Ty, anonymous: list[Ty]) -> Ty:
        ty = ty.map(lambda part: self.name_impl_traits(part, anonymous))
        if ty.head != "impl":
            return ty
        param = Ty(f"I{len(anonymous)}")
        anonymous.append(param)
        self.generics.params.append(param)
        for trait in ty.args:
            self.require(param, trait)
        return param


def function(text: str) -> Signature:
    parser = Parser(re.sub(r"\(\s*(&('\w+ )?(mut )?)?self\b(?!:)", r"(self: \1Self", text))
    parser.qualifiers()
    parser.expect("fn")
    name = parser.take()
    parser.parameters()
    explicit = list(parser.generics.params)
    parser.expect("(")
    anonymous: list[Ty] = []
    inputs = [parser.name_impl_traits(ty, anonymous) for ty in parser.types(")")]
    output = parser.output()
    parser.where()
    return Signature(name, parser.generics, inputs, output, explicit, text)


def impl(text: str) -> tuple[Generics, Ty | None, Ty]:
    """The generics, the trait if there is one, and the self type."""
    parser = Parser(text)
    parser.qualifiers()
    parser.expect("impl")
    parser.parameters()
    parser.qualifiers()
    first = parser.type()
    trait, self_type = (first, parser.type()) if parser.eat("for") else (None, first)
    parser.where()
    return parser.generics, trait, self_type


def declaration(text: str, subject: Ty = SELF) -> tuple[Generics, Ty | None]:
    """The generics of a type, a trait or an alias, and the type after `=`. Bounds after the name go to `subject`."""
    parser = Parser(text)
    parser.qualifiers()
    parser.take()
    parser.take()
    parser.parameters()
    parser.bound(subject)
    if parser.eat("("):
        depth = 1
        while depth:
            depth += {"(": 1, ")": -1}.get(parser.take(), 0)
    parser.where()
    value = parser.type() if parser.eat("=") else None
    return parser.generics, value
