"""What each name of a program may stand for. Order is ignored: a name may be anything ever bound to it."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import models

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LITERALS = (ast.Constant, ast.JoinedStr, ast.List, ast.Dict, ast.Set, ast.Tuple, ast.ListComp, ast.DictComp)


class Kind(Enum):
    MODULE = auto()
    FUNCTION = auto()
    CLASS = auto()
    INSTANCE = auto()
    # `self`: an instance of the class, or of a subclass.
    SELF = auto()
    EXTERNAL = auto()
    # A literal, or a nested function, whose body is charged where it is written.
    HARMLESS = auto()
    OPAQUE = auto()


@dataclass(frozen=True)
class Value:
    kind: Kind
    name: str = ""


OPAQUE = Value(Kind.OPAQUE)
HARMLESS = Value(Kind.HARMLESS)


@dataclass(frozen=True)
class Import:
    """A dotted name, which can be followed only when every module has been read."""

    path: str


@dataclass(frozen=True)
class Decorated:
    value: Value
    decorators: tuple[ast.expr, ...]


Binding = Value | Import | Decorated | ast.expr


@dataclass(eq=False)
class Scope:
    """A module, a class or a function. Nested functions share their parent's."""

    name: str
    file: str
    # The package that relative imports start at.
    package: str
    node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    parent: "Scope | None" = None
    bindings: defaultdict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))

    def imports(self, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str, str]]:
        """For each name imported: the name, what it is bound to, and the path that is loaded."""
        for alias in node.names:
            if isinstance(node, ast.Import):
                root = alias.name.partition(".")[0]
                yield alias.asname or root, alias.name if alias.asname else root, alias.name
            else:
                parts = self.package.split(".")
                start = parts[: len(parts) - node.level + 1] if node.level else []
                path = ".".join(part for part in [*start, node.module, alias.name] if part)
                yield alias.asname or alias.name, path, path


class Program:
    def __init__(self) -> None:
        self.modules: dict[str, Scope] = {}
        self.classes: defaultdict[str, list[Scope]] = defaultdict(list)
        self.functions: defaultdict[str, list[Scope]] = defaultdict(list)
        # Attributes that are assigned somewhere, and so may hold anything.
        self.assigned: set[str] = set()
        self.following: set[tuple[Scope, str]] = set()
        self.lineages: dict[str, set[Value]] = {}

    def add_module(self, name: str, file: str, package: str, tree: ast.Module) -> None:
        module = self.modules[name] = Scope(name, file, package, tree)
        self.bind(module, tree.body)
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                self.assigned.add(node.attr)
            elif isinstance(node, ast.Global):
                for variable in node.names:
                    module.bindings[variable].append(OPAQUE)

    def bind(self, scope: Scope, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            inner: Iterable[ast.AST] = ast.iter_child_nodes(node)
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    if isinstance(scope.node, FUNCTIONS):
                        value = OPAQUE if isinstance(node, ast.ClassDef) else HARMLESS
                    else:
                        value, inner = self.define(scope, node), []
                    scope.bindings[node.name].append(Decorated(value, tuple(node.decorator_list)))
                case ast.Import() | ast.ImportFrom():
                    for name, path, _ in scope.imports(node):
                        scope.bindings[name].append(Import(path))
                case ast.Assign([ast.Name(name)], source) | ast.AnnAssign(ast.Name(name), _, ast.expr() as source):
                    scope.bindings[name].append(source)
                    inner = [source]
                case ast.Name(name, ast.Store()) | ast.arg(name) | ast.MatchAs(_, str(name)):
                    scope.bindings[name].append(OPAQUE)
                case ast.ExceptHandler(_, str(name)):
                    scope.bindings[name].append(OPAQUE)
            self.bind(scope, inner)

    def define(self, parent: Scope, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Value:
        scope = Scope(f"{parent.name}.{node.name}", parent.file, parent.package, node, parent)
        if isinstance(node, ast.ClassDef):
            self.classes[scope.name].append(scope)
            self.bind(scope, node.body)
            return Value(Kind.CLASS, scope.name)
        self.functions[scope.name].append(scope)
        self.bind(scope, [node.args, *node.body])
        if isinstance(parent.node, ast.ClassDef) and node.args.args and node.args.args[0].arg == "self":
            scope.bindings["self"][0] = Value(Kind.SELF, parent.name)
        return Value(Kind.FUNCTION, scope.name)

    def resolve(self, scope: Scope, node: ast.expr) -> set[Value]:
        match node:
            case ast.Name(name):
                return self.lookup(scope, name)
            case ast.Attribute(ast.Call(ast.Name("super"), []), name) if scope.parent:
                above = {found for base in self.bases(scope.parent) for found in self.member(base, name)}
                return above or {OPAQUE}
            case ast.Attribute(owner, name):
                return {found for value in self.resolve(scope, owner) for found in self.member(value, name)}
            case ast.Call(function):
                return {result(value) for value in self.resolve(scope, function)}
            case ast.Constant(None):
                # It stands in for something that is set elsewhere.
                return {OPAQUE}
        return {HARMLESS if isinstance(node, (ast.Lambda, *LITERALS)) else OPAQUE}

    def lookup(self, scope: Scope, name: str) -> set[Value]:
        """Every enclosing scope counts, since one that is shared may hold a name that is not in reach."""
        found = self.bound(scope, name)
        if OPAQUE in found and isinstance(scope.node, FUNCTIONS):
            return found
        while scope.parent:
            scope = scope.parent
        found |= self.bound(scope, name)
        if not found and hasattr(builtins, name):
            found.add(Value(Kind.EXTERNAL, f"builtins.{name}"))
        return found | {OPAQUE} if not found or "*" in scope.bindings else found

    def bound(self, scope: Scope, name: str) -> set[Value]:
        if (scope, name) in self.following:
            return {OPAQUE}
        self.following.add((scope, name))
        found = {value for binding in scope.bindings.get(name, []) for value in self.follow(scope, binding)}
        self.following.remove((scope, name))
        return found

    def follow(self, scope: Scope, binding: Binding) -> set[Value]:
        match binding:
            case Value():
                return {binding}
            case Decorated(value, decorators):
                makers = (each.func if isinstance(each, ast.Call) else each for each in decorators)
                names = {found.name for maker in makers for found in self.resolve(scope, maker)}
                return {value} if names <= models.TRANSPARENT else {value, OPAQUE}
            case Import(path) if path in self.modules:
                return {Value(Kind.MODULE, path)}
            case Import(path):
                owner, _, name = path.rpartition(".")
                if owner in self.modules:
                    return self.member(Value(Kind.MODULE, owner), name)
                return {Value(Kind.EXTERNAL, path)}
        return self.resolve(scope, binding)

    def member(self, owner: Value, name: str) -> set[Value]:
        path, found = f"{owner.name}.{name}", set()
        match owner.kind:
            case Kind.EXTERNAL:
                return {Value(Kind.EXTERNAL, path)}
            case Kind.HARMLESS | Kind.OPAQUE:
                return {owner}
            case Kind.MODULE:
                found = self.bound(self.modules[owner.name], name)
                found |= {Value(Kind.MODULE, path)} if path in self.modules else set()
            case Kind.CLASS | Kind.INSTANCE:
                found = self.method(owner.name, name, set())
            case Kind.SELF:
                heirs = [heir for heir in self.classes if Value(Kind.CLASS, owner.name) in self.lineage(heir)]
                found = {value for heir in heirs for value in self.method(heir, name, set())}
        return found | {OPAQUE} if not found or name in self.assigned else found

    def method(self, owner: str, name: str, seen: set[str]) -> set[Value]:
        """The nearest definition along each line of bases."""
        seen.add(owner)
        found = {value for scope in self.classes[owner] for value in self.bound(scope, name)}
        for base in [] if found else [base for scope in self.classes[owner] for base in self.bases(scope)]:
            if base.kind is not Kind.CLASS:
                found |= self.member(base, name)
            elif base.name not in seen:
                found |= self.method(base.name, name, seen)
        return found

    def bases(self, scope: Scope) -> set[Value]:
        if not (isinstance(scope.node, ast.ClassDef) and scope.parent) or (scope, "") in self.following:
            return set()
        self.following.add((scope, ""))
        found = {value for base in scope.node.bases for value in self.resolve(scope.parent, base)}
        self.following.remove((scope, ""))
        return found

    def lineage(self, name: str) -> set[Value]:
        """A class, and all that it derives from."""
        if name not in self.lineages:
            found = self.lineages[name] = {Value(Kind.CLASS, name)}
            for base in [base for scope in self.classes[name] for base in self.bases(scope)]:
                found |= self.lineage(base.name) if base.kind is Kind.CLASS else {base}
        return self.lineages[name]


def result(callee: Value) -> Value:
    """What calling a value gives."""
    if callee.kind is Kind.CLASS:
        return Value(Kind.INSTANCE, callee.name)
    model = models.lookup(callee.name) if callee.kind is Kind.EXTERNAL else None
    return callee if model and model.makes else OPAQUE
