"""TypeScript's names, types and calls."""

from moveset.generate.blueprint import Blueprint
from moveset.generate.kinds import Kind, Type, Variable
from moveset.generate.names import Name, identifier
from moveset.generate.standalone import Standalone

_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof
    undefined var void while with yield
"""


class TypeScript(Standalone):
    title = "TypeScript"
    folder = "typescript"
    keywords = frozenset(_KEYWORDS.split())
    members = {
        "is": "is{0.pascal}",
        "is_pre": "isPre{0.pascal}",
        "go": "go{0.pascal}",
        "set": "set{0.pascal}",
        "state": "state_{0.camel}",
    }
    hooks = {
        "enter": "onEnter{0.pascal}",
        "update": "onUpdate{0.pascal}",
        "late_update": "onLateUpdate{0.pascal}",
        "exit": "onExit{0.pascal}",
    }
    taken_in_owner = frozenset({"constructor", "hfsm"})
    types = {
        Kind.FLOAT: "number",
        Kind.INT: "number",
        Kind.BOOL: "boolean",
        Kind.TEXT: "string",
        Kind.ANY: "any",
    }
    constants = {"None": "null", "True": "true", "False": "false", "inf": "Infinity", "nan": "NaN"}
    equality = ("===", "!==")
    calls = {
        "abs": "Math.abs({})",
        "min": "Math.min({}, {})",
        "max": "Math.max({}, {})",
        "pow": "Math.pow({}, {})",
        "mod": "mod({}, {})",
        "floor_div": "floorDiv({}, {})",
        "root": "this.root",
        "at": "this.at({})",
        "is_in": "{}.active",
        "argument": "{}.args![{}]",
        "elapsed": "this.age({})",
        "seconds": "{}",
        "recall": "recall({})",
        "send": "this.raise({})",
        "post": "this.post({}, {}, {})",
        "cancel": "this.cancel({})",
    }
    parent_class = "State{1.pascal}"
    brace_alone = False
    indent = "  "

    def file_names(self, name: Name) -> tuple[str, str]:
        return f"{name.snake}.ts", f"{name.snake}_script.ts"

    def attribute(self, text: str, name: Name) -> str:
        return name.camel

    def type_name(self, of: Type) -> str:
        return self.types[of.kind] + " | null" * (of.optional and of.kind is not Kind.ANY)

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0")

    def read(self, blueprint: Blueprint, variable: Variable) -> str:
        head, *fields = variable.path
        name = blueprint.attribute(Variable(None, (head,))).name
        return ".".join(
            ["this.owner", name, *(identifier(blueprint.name(field).camel) for field in fields)]
        )

    def cast(self, code: str, to: Type) -> str:
        return code if to.kind is Kind.ANY else f"({code} as {self.type_name(to)})"

    def afresh(self, code: str, of: Type) -> str:
        # After `hp === 1`, the compiler takes `hp !== 2` for a mistake.
        return self.cast(code, of)

    def unwrap(self, code: str, of: Type) -> str:
        return f"{code}!"

    def is_truthy(self, code: str) -> str:
        return f"Boolean({code})"
