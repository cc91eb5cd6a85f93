"""C#'s names, types and calls. Numbers are `float`, as they are in Unity."""

import math

from moveset.generate.blueprint import Blueprint
from moveset.generate.kinds import Kind, Type, Variable
from moveset.generate.names import Name, identifier
from moveset.generate.standalone import Standalone

_KEYWORDS = """
    abstract as base bool break byte case catch char checked class const continue decimal default
    delegate do double else enum event explicit extern false finally fixed float for foreach goto if
    implicit in int interface internal is lock long namespace new null object operator out override
    params private protected public readonly ref return sbyte sealed short sizeof stackalloc static
    string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using virtual
    void volatile while
"""
_OF_ANY_OBJECT = frozenset(
    {"Equals", "Finalize", "GetHashCode", "GetType", "MemberwiseClone", "ReferenceEquals"}
    | {"ToString"}
)
_LARGEST_FLOAT = 3.4028234e38


class CSharp(Standalone):
    title = "C#"
    folder = "csharp"
    keywords = frozenset(_KEYWORDS.split())
    members = {
        "is": "Is{0.pascal}",
        "is_pre": "IsPre{0.pascal}",
        "go": "Go{0.pascal}",
        "set": "Set{0.pascal}",
        "state": "State{0.pascal}",
    }
    hooks = {
        "enter": "OnEnter{0.pascal}",
        "update": "OnUpdate{0.pascal}",
        "late_update": "OnLateUpdate{0.pascal}",
        "exit": "OnExit{0.pascal}",
    }
    taken_in_state = _OF_ANY_OBJECT
    taken_in_owner = _OF_ANY_OBJECT | {"Awake", "Update", "LateUpdate"}
    joins_fields = True
    types = {
        Kind.FLOAT: "float",
        Kind.INT: "int",
        Kind.BOOL: "bool",
        Kind.TEXT: "string",
        Kind.ANY: "object",
    }
    constants = {
        "None": "null",
        "True": "true",
        "False": "false",
        "inf": "float.PositiveInfinity",
        "nan": "float.NaN",
    }
    equality = ("==", "!=")
    calls = {
        "abs": "Math.Abs({})",
        "min": "Math.Min({}, {})",
        "max": "Math.Max({}, {})",
        "pow": "(float)Math.Pow({}, {})",
        "mod": "Mod({}, {})",
        "floor_div": "FloorDiv({}, {})",
        "root": "Root",
        "at": "At({})",
        "is_in": "{}.Active",
        "argument": "{}.Args[{}]",
        "elapsed": "(float)Age({})",
        "seconds": "Widen({})",
        "recall": "new Recall({})",
        "send": "Raise({})",
        "post": "Post({}, {}, {})",
        "cancel": "Cancel({})",
    }
    parent_class = "{0}State{1.pascal}"
    brace_alone = True
    indent = "    "

    def file_names(self, name: Name) -> tuple[str, str]:
        # Unity wants a MonoBehaviour's file to have the name of its class.
        prefix = identifier(name.pascal)
        return f"{prefix}.cs", f"{prefix}Script.cs"

    def attribute(self, text: str, name: Name) -> str:
        return name.pascal

    def type_name(self, of: Type) -> str:
        return self.types[of.kind] + "?" * (of.optional and of.kind not in (Kind.TEXT, Kind.ANY))

    def number(self, value: float) -> str:
        if abs(value) > _LARGEST_FLOAT:
            return self.literal(math.inf if value > 0 else -math.inf)
        if isinstance(value, int) and abs(value) < 2**31:
            return repr(value)
        return repr(value).removesuffix(".0") + "f"

    def read(self, blueprint: Blueprint, variable: Variable) -> str:
        return f"owner.{blueprint.attribute(variable).name}"

    def cast(self, code: str, to: Type) -> str:
        return code if to.kind is Kind.ANY else f"({self.type_name(to)}){code}"

    def unwrap(self, code: str, of: Type) -> str:
        return code if of.kind is Kind.TEXT else f"({self.types[of.kind]}){code}"

    def is_truthy(self, code: str) -> str:
        return f'((object){code} is not (null or false or 0 or 0f or 0d or ""))'

    def as_float(self, code: str) -> str:
        return f"{code}f" if code.isdecimal() else f"(float){code}"
