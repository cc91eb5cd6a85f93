"""What TypeScript and C# share: each file carries its own runner, and braces are much alike."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar

from moveset.chart.model import Chart, state_of
from moveset.generate.blueprint import Blueprint
from moveset.generate.kinds import Type, Variable
from moveset.generate.language import Language
from moveset.generate.names import Name
from moveset.generate.refusals import Refusal


class Standalone(Language):
    """Patterns here are formatted with source code, which stands inside the runner's class."""

    # Between two values that are equal, and between two that are not.
    equality: ClassVar[tuple[str, str]]
    # The functions of expressions, and the ways into the runner.
    calls: ClassVar[Mapping[str, str]]
    # The class of the object that stands for a parent, from the file's prefix and the path.
    parent_class: ClassVar[str]
    # Of an `if`, whether its opening brace has a line of its own; and one level of indentation.
    brace_alone: ClassVar[bool]
    indent: ClassVar[str]

    def refusals(self, chart: Chart) -> Iterator[Refusal]:
        for node in chart.nodes:
            if node.options.transparent:
                what = f"the option transparent of {chart.title(node.index)}"
                yield Refusal(what, "Call the paused state's hook from this one's.", node.place)
        for rule in chart.rules:
            if rule.kwargs and chart.nodes[target := state_of(rule.targets[0])].children:
                what = f"the named arguments for the parent {chart.title(target)}"
                yield Refusal(what, "Give them in order, without names.", rule.place)

    def parameter(self, text: str, name: Name) -> str:
        return name.camel

    @abstractmethod
    def read(self, blueprint: Blueprint, variable: Variable) -> str:
        """An attribute of the owner, or a field of one."""

    @abstractmethod
    def cast(self, code: str, to: Type) -> str:
        """An argument, as a value of its parameter's type. It needs no brackets round it."""

    @abstractmethod
    def unwrap(self, code: str, of: Type) -> str:
        """An optional value, where it must be there."""

    @abstractmethod
    def is_truthy(self, code: str) -> str:
        """Whether Python would take a value of unknown type as true. It needs no brackets."""

    def afresh(self, code: str, of: Type) -> str:
        """An attribute that is compared, when code just before has tested or set it."""
        return code

    def as_float(self, code: str) -> str:
        """A whole number on which arithmetic must neither round nor overflow."""
        return code
