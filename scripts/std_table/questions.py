"""Each function, and the dropping of each type, as a question of one shape: what may it do?"""

from dataclasses import dataclass

from .items import Impl, Trait
from .syntax import Generics, Signature
from .terms import SELF, Predicate, Ty, projection


@dataclass(frozen=True)
class Question:
    owner: Ty | None
    """The self type, unless the function is free."""
    trait: Ty | None
    name: str
    explicit: tuple[Ty, ...]
    inputs: tuple[Ty, ...]
    types: tuple[Ty, ...]
    """The type parameters in scope."""
    consts: tuple[tuple[Ty, str], ...]
    predicates: tuple[Predicate, ...]
    equal: tuple[tuple[Ty, Ty], ...] = ()
    """The associated types that the enclosing impl defines."""
    variadic: bool = False


def dropping(path: str, generics: Generics) -> Question:
    value = (Ty(path, tuple(generics.params)),)
    types, consts = tuple(generics.types()), tuple(generics.consts.items())
    return Question(None, None, "std::ptr::drop_in_place", value, value, types, consts, tuple(generics.predicates))


def function(name: str, signature: Signature, outer: Generics, owner: Ty | None, trait: Ty | None = None) -> Question:
    own = signature.generics
    return Question(
        owner,
        trait,
        name,
        tuple(signature.explicit),
        tuple(signature.inputs),
        (*outer.types(), *own.types()),
        (*outer.consts.items(), *own.consts.items()),
        (*outer.predicates, *own.predicates),
    )


def trait_generics(trait: Trait) -> Generics:
    """What is in scope for a trait's own methods."""
    itself = Predicate(SELF, trait.reference())
    required = [predicate for predicate in trait.generics.predicates if predicate.subject in trait.generics.params]
    return Generics([SELF, *trait.generics.params], trait.generics.consts, predicates=[itself, *required])


def associated_types(impl: Impl, others: list[Impl]) -> tuple[tuple[Ty, Ty], ...]:
    """Those of an impl, and of the impls of its supertraits for the same type."""
    return tuple(
        (projection(impl.self_type, other.trait, name), ty)
        for other in [*others, impl]
        if other.trait and other.self_type == impl.self_type and {*other.generics.params} <= {*impl.generics.params}
        for name, ty in other.types.items()
    )


def elementwise(predicate: Predicate) -> list[Predicate]:
    """`(&K, &V): Ord` comes to `K: Ord` and `V: Ord`, which probes can be made to meet."""
    subject, trait = predicate
    if trait.head != "std::cmp::Ord" or subject.head not in ("&", "&mut", "()"):
        return [predicate]
    return [found for element in subject.args for found in elementwise(Predicate(element, trait))]


def method(impl: Impl, trait: Trait, signature: Signature, equal: tuple[tuple[Ty, Ty], ...]) -> Question:
    """A method of an impl, by the trait's signature. Its own parameters are renamed so as not to clash."""
    assert impl.trait
    own = signature.generics
    by = trait.arguments(impl.self_type, impl.trait) | {param: Ty(f"Own{param}") for param in own.params}
    predicates = [found for p in own.predicates for found in elementwise(p.replace(by).replace(dict(equal)))]
    return Question(
        impl.self_type,
        impl.trait,
        signature.name,
        tuple(param.replace(by) for param in signature.explicit),
        tuple(ty.replace(by) for ty in signature.inputs),
        (*impl.generics.types(), *(by[param] for param in own.types())),
        (*impl.generics.consts.items(), *((by[param], ty) for param, ty in own.consts.items())),
        (*impl.generics.predicates, *predicates),
        equal,
        impl.variadic,
    )
