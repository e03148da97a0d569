"""The edges and sites of one function."""

import ast
import sys
from typing import Any

import models
from names import FUNCTIONS, Kind, Program, Scope, Value

Json = dict[str, Any]

# What lies in one of these may run many times for one call.
REPEATING = (ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)
CONSOLE = {Value(Kind.EXTERNAL, "sys.stdout"), Value(Kind.EXTERNAL, "sys.stderr")}


def top_level(module: str) -> str:
    """The name of the function that stands for a module's own statements."""
    return f"{module}.<module>"


class Body:
    def __init__(self, program: Program, scope: Scope) -> None:
        self.program, self.scope = program, scope
        self.edges: list[Json] = []
        self.sites: list[Json] = []
        self.here: Json = {}

    def walk(self, node: ast.AST, repeats: bool = False) -> None:
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, (ast.expr, ast.stmt)):
            self.here = {"loc": f"{self.scope.file}:{node.lineno}:{node.col_offset + 1}", "repeats": repeats}
        match node:
            case ast.Call(callee):
                self.call(callee, node)
                children = [*operands(callee), *node.args, *node.keywords]
            case ast.Name(ctx=ast.Load()) | ast.Attribute():
                for value in self.resolve(node):
                    self.mention(value)
                children = operands(node)
            case ast.Import() | ast.ImportFrom():
                for _, _, path in self.scope.imports(node):
                    self.load(path)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                for decorator in node.decorator_list:
                    self.call(decorator.func if isinstance(decorator, ast.Call) else decorator, None)
                if isinstance(self.scope.node, FUNCTIONS):
                    repeats = True
                else:
                    children = [child for child in children if child not in node.body]
                    if isinstance(node, ast.ClassDef):
                        self.walk_class(node)
        for child in children:
            self.walk(child, repeats or isinstance(node, REPEATING))

    def walk_class(self, node: ast.ClassDef) -> None:
        outer = self.scope
        self.scope = next(scope for scope in self.program.classes[f"{outer.name}.{node.name}"] if scope.node is node)
        for statement in node.body:
            self.walk(statement)
        self.scope = outer

    def resolve(self, node: ast.expr) -> list[Value]:
        return sorted(self.program.resolve(self.scope, node), key=lambda value: (value.name, value.kind.value))

    def edge(self, to: str, kind: str = "call") -> None:
        self.edges.append({"to": to, "kind": kind, **self.here})

    def unknown(self, why: str) -> None:
        self.sites.append({"effect": "Unknown", "why": why, **self.here})

    def load(self, path: str) -> None:
        parts = path.split(".")
        loaded = [name for end in range(len(parts)) if (name := ".".join(parts[: end + 1])) in self.program.modules]
        for module in loaded:
            self.edge(top_level(module))
        if not loaded and parts[0] not in sys.stdlib_module_names:
            self.unknown(f"dep:{parts[0]}#<module>")

    def call(self, callee: ast.expr, call: ast.Call | None) -> None:
        for value in self.resolve(callee):
            match value.kind:
                case Kind.FUNCTION:
                    self.edge(value.name)
                case Kind.CLASS:
                    self.construct(value)
                case Kind.EXTERNAL:
                    self.external(value.name, call)
                case Kind.HARMLESS:
                    self.callbacks(call, None)
                case _ if isinstance(callee, ast.Attribute):
                    self.unknown(f"dispatch:{callee.attr}")
                case _:
                    self.unknown(f"callback:{callee.id if isinstance(callee, ast.Name) else 'a computed value'}")

    def mention(self, value: Value) -> None:
        """A value that is named and not called may be called by whoever receives it."""
        model = models.lookup(value.name) if value.kind is Kind.EXTERNAL else None
        if value.kind is Kind.FUNCTION:
            self.edge(value.name, "hand-over")
        elif value.kind is Kind.CLASS:
            self.hand_over_hooks(value)
        elif model and model.effect:
            self.here = {**self.here, "repeats": self.here["repeats"] or not model.is_data}
            self.external(value.name, None)

    def construct(self, class_: Value) -> None:
        self.hand_over_hooks(class_)
        for base in sorted(self.program.lineage(class_.name), key=lambda base: base.name):
            if base.kind is Kind.EXTERNAL:
                self.external(base.name, None)
            elif base.kind is not Kind.CLASS:
                self.unknown("dispatch:__init__")

    def hand_over_hooks(self, class_: Value) -> None:
        """Special methods and properties run with no call written, so whoever makes the object pays for them."""
        for base in sorted(value.name for value in self.program.lineage(class_.name) if value.kind is Kind.CLASS):
            for scope in self.program.classes[base]:
                for name in list(scope.bindings):
                    values = self.program.bound(scope, name)
                    if name.startswith("__") and name.endswith("__") or any(v.kind is Kind.OPAQUE for v in values):
                        for function in sorted(value.name for value in values if value.kind is Kind.FUNCTION):
                            self.edge(function, "hand-over")

    def callbacks(self, call: ast.Call | None, position: int | None) -> None:
        """Charges the arguments that the standard library calls."""
        for keyword in call.keywords if call else []:
            if keyword.arg in models.CALLED_KEYWORDS and not isinstance(keyword.value, ast.Constant):
                self.call(keyword.value, None)
            elif keyword.arg == "file" and not set(self.resolve(keyword.value)) <= CONSOLE:
                self.unknown("dispatch:write")
        if call and position is not None and position < len(call.args):
            self.call(call.args[position], None)

    def external(self, name: str, call: ast.Call | None) -> None:
        model = models.lookup(name)
        if model is None:
            root, _, rest = name.partition(".")
            kind = "native:" if root == "ctypes" else f"dep:{root}#"
            return self.unknown("reflect:" + rest if rest in ("eval", "exec", "__import__") else kind + rest)
        self.callbacks(call, model.callback)
        if model.effect is None:
            return
        site: Json = {"effect": model.effect, "api": name, **self.here}
        if access := open_access(call) if name == "builtins.open" else model.access:
            site["access"] = access
        if model.effect in ("Fs", "Net", "Exec"):
            found = [literal(call, position) for position in model.destinations]
            if call and any(keyword.arg in ("shell", "executable", None) for keyword in call.keywords):
                found = []
            site["destinations"] = [text for text in found if text is not None]
            if None in found or not found:
                site["opaque"] = "a run-time value"
        self.sites.append(site)


def operands(node: ast.expr) -> list[ast.AST]:
    """What is left to walk of a dotted name, once the whole has been resolved."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, (ast.Name, ast.Attribute)):
        return operands(node.value)
    return [] if isinstance(node, ast.Name) else [node.value if isinstance(node, ast.Attribute) else node]


def literal(call: ast.Call | None, position: int) -> str | None:
    """A string argument, or the first string of a list such as a command line."""
    match call.args[position] if call and position < len(call.args) else None:
        case ast.Constant(str(text)) | ast.List([ast.Constant(str(text)), *_]):
            return text
    return None


def open_access(call: ast.Call | None) -> str | None:
    if call is None or any(isinstance(argument, ast.Starred) for argument in call.args):
        return None
    modes = call.args[1:2] + [keyword.value for keyword in call.keywords if keyword.arg in ("mode", None)]
    match modes:
        case []:
            return "read"
        case [ast.Constant(str(mode))] if "+" not in mode:
            return "read" if "r" in mode else "write"
    return None
