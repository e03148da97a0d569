"""The items of the standard library, as their pages declare them."""

import re
from dataclasses import dataclass, field

from . import hidden, syntax
from .pages import LEFT_OUT, Docs, Page, Section
from .syntax import Generics, Signature
from .terms import SELF, Ty, projection

LEFT_OUT_PATH = re.compile(rf"\bstd::({'|'.join(LEFT_OUT)})::")
# Negative impls and pattern types as well.
UNWANTED_IMPL = re.compile(rf"(^impl|>) !std| is !null|{LEFT_OUT_PATH.pattern}")
# `Default` has an impl for each length up to 32. The one for 32 stands for them all.
ARRAY_DEFAULT = re.compile(r"impl<T> std::default::Default for \[T; (\d+)\]")
IMPL_HEADINGS = ("implementations", "trait-implementations", "blanket-implementations")


@dataclass
class Trait:
    path: str
    generics: Generics
    """Its predicates include the supertraits and the bounds of the associated types."""
    methods: dict[str, Signature] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    types: dict[str, list[str]] = field(default_factory=dict)
    """The associated types, with their lifetime parameters."""
    constants: list[str] = field(default_factory=list)
    sources: set[tuple[str, int] | None] = field(default_factory=set)
    unsafe: bool = False
    auto: bool = False

    def reference(self) -> Ty:
        return Ty(self.path, tuple(self.generics.params))

    def arguments(self, subject: Ty, reference: Ty) -> dict[Ty, Ty]:
        return {SELF: subject, **dict(zip(self.generics.params, reference.args))}


@dataclass
class Impl:
    generics: Generics
    trait: Ty | None
    self_type: Ty
    types: dict[str, Ty] = field(default_factory=dict)
    functions: list[Signature] = field(default_factory=list)
    """Of an inherent impl."""
    methods: list[str] = field(default_factory=list)
    """Those that an impl of a trait defines itself."""
    variadic: bool = False


class Items:
    def __init__(self, docs: Docs) -> None:
        self.docs = docs
        self.types: dict[str, Generics] = {}
        self.aliases: dict[str, tuple[Generics, Ty]] = {}
        self.traits: dict[str, Trait] = {}
        self.functions: dict[str, Signature] = {}
        self.impls: list[Impl] = []
        for page in docs.pages:
            self.declare(page)
        self.read_impls()
        self.add_hidden()

    def declare(self, page: Page) -> None:
        text = self.docs.rust(page.declaration())
        if page.kind == "fn":
            self.functions[page.path] = syntax.function(text)
        elif page.kind != "primitive":
            generics, value = syntax.declaration(text)
            if page.kind == "trait":
                self.traits[page.path] = self.trait(page, generics)
            elif value:
                self.aliases[page.path] = generics, value
            else:
                self.types[page.path] = generics

    def signature(self, section: Section) -> Signature:
        signature = syntax.function(self.docs.rust(section.header))
        signature.stable = section.stable
        return signature

    def trait(self, page: Page, generics: Generics) -> Trait:
        qualifiers = page.declaration().partition("trait ")[0]
        trait = Trait(page.path, generics, unsafe="unsafe " in qualifiers, auto="auto " in qualifiers)
        for _, member in page.sections():
            if member.kind == "associatedtype":
                subject = projection(SELF, trait.reference(), member.name)
                own, _ = syntax.declaration(self.docs.rust(member.header), subject)
                trait.types[member.name] = own.lifetimes
                generics.predicates += own.predicates
            elif member.kind == "associatedconstant":
                trait.constants.append(member.name)
            elif member.kind != "impl":
                trait.methods[member.name] = self.signature(member)
                trait.sources.add(member.source)
                trait.required += [member.name] if member.kind == "tymethod" else []
        return trait

    def read_impls(self) -> None:
        """An impl is on several pages. That of a type comes first, as that of a trait omits the methods."""
        seen = set()
        for page in sorted(self.docs.pages, key=lambda page: page.kind == "trait"):
            headings = ("implementations", "implementors", "foreign-impls") if page.kind == "trait" else IMPL_HEADINGS
            for heading, section in list(page.sections()):
                if section.kind != "impl" or heading not in headings or page.kind == "type":
                    continue
                text = self.docs.rust(section.header)
                identity = (text, section.source)
                if identity not in seen and not UNWANTED_IMPL.search(text):
                    seen.add(identity)
                    self.add_impl(text, section, heading == "implementors")

    def add_impl(self, text: str, section: Section, methods_omitted: bool) -> None:
        header = text.partition(" where ")[0]
        if array := ARRAY_DEFAULT.fullmatch(header):
            if array[1] != "32":
                return
            text = text.replace("<T>", "<T, const N: usize>").replace("32", "N")
        if header in hidden.RESTATED:
            text = f"{header} {hidden.RESTATED[header]}"
        impl = Impl(*syntax.impl(text), variadic="₁" in section.header)
        functions = [member for member in section.members if member.kind == "method"]
        if not impl.trait:
            signatures = map(self.signature, functions)
            impl.functions = [signature for signature in signatures if not LEFT_OUT_PATH.search(signature.text)]
            self.impls.append(impl)
            return
        trait = self.traits.get(impl.trait.head)
        if not trait or not (trait.methods or trait.types):
            return
        for member in section.members:
            if member.kind == "associatedtype" and (value := syntax.declaration(self.docs.rust(member.header))[1]):
                impl.types[member.name] = value
        # A page also lists the methods that the impl inherits, with the trait's source.
        defined = {member.name for member in functions if member.source not in trait.sources}
        if methods_omitted and section.source and len(trait.methods) > len(trait.required):
            defined = set(re.findall(r"\bfn (\w+)", self.docs.block(section.source))) or set(trait.methods)
        impl.methods = [name for name in trait.methods if name in defined or name in trait.required]
        self.impls.append(impl)

    def add_hidden(self) -> None:
        for path, text in hidden.TYPES.items():
            self.types[path] = syntax.declaration(text)[0]
        for module, texts in hidden.FUNCTIONS.items():
            for signature in map(syntax.function, texts):
                self.functions.setdefault(f"{module}::{signature.name}", signature)
        for header, texts in hidden.INHERENT.items():
            self.impls.append(Impl(*syntax.impl(header), functions=[syntax.function(text) for text in texts]))
        for header, methods in hidden.BUILT_IN.items():
            self.impls.append(Impl(*syntax.impl(header), methods=methods, variadic=True))
        for path in [*self.types, *self.functions]:
            self.docs.names.setdefault(path, path)
