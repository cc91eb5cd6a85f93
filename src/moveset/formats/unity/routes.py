"""Where a transition ends, once Entry and Exit nodes have been followed.

Unity passes through those nodes within a frame, so they need not be states. Each way through
them becomes a route with all the conditions met on the way, and the first that holds is taken.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from moveset.errors import LoadError
from moveset.formats.unity.controller import Condition, State, StateMachine, Transition

_MOST_STEPS = 20_000
_LONGEST_ROUTE = 200
_OPPOSITES = {"is": "not", "not": "is", "==": "!=", "!=": "=="}


class Route(NamedTuple):
    conditions: tuple[Condition, ...]
    state: State


class _Junction(NamedTuple):
    machine: StateMachine
    kind: Literal["entry", "exit"]


class Router:
    """For one layer. `usable` picks the transitions of a list that can ever fire."""

    def __init__(
        self, layer: StateMachine, usable: Callable[[list[Transition]], list[Transition]]
    ) -> None:
        self._layer = layer
        self._usable = usable
        self._steps = 0
        self.default = layer.default or layer.all_states()[0]

    def starts(self) -> list[Route]:
        return list(self._through(_Junction(self._layer, "entry"), (), ()))

    def routes(self, transition: Transition, inside: StateMachine) -> list[Route]:
        """`inside` is the machine whose Exit node the transition could lead to."""
        return list(self._follow(transition, inside, (), ()))

    def _follow(
        self,
        transition: Transition,
        inside: StateMachine,
        conditions: tuple[Condition, ...],
        passed: tuple[_Junction, ...],
    ) -> Iterator[Route]:
        self._steps += bool(passed)
        if self._steps > _MOST_STEPS or len(passed) > _LONGEST_ROUTE:
            problem = "There are too many ways through this layer's Entry and Exit nodes."
            raise LoadError(f"{problem}\nLead some straight to a state.", transition.place)
        conditions = tuple(dict.fromkeys(conditions + transition.conditions))
        if any(
            (name, _OPPOSITES.get(test), value) in conditions for name, test, value in conditions
        ):
            return
        target = transition.target
        if isinstance(target, State):
            yield Route(conditions, target)
        elif isinstance(target, StateMachine):
            yield from self._through(_Junction(target, "entry"), conditions, passed)
        else:
            yield from self._through(_Junction(inside, "exit"), conditions, passed)

    def _through(
        self, junction: _Junction, conditions: tuple[Condition, ...], passed: tuple[_Junction, ...]
    ) -> Iterator[Route]:
        if junction in passed:
            yield Route(conditions, self.default)
            return
        machine, passed = junction.machine, (*passed, junction)
        above = machine.parent or machine
        is_entry = junction.kind == "entry"
        for transition in self._usable(machine.entry if is_entry else machine.leaving):
            yield from self._follow(transition, machine if is_entry else above, conditions, passed)
            if set(transition.conditions) <= set(conditions):
                return
        if is_entry:
            default = machine.default or next(iter(machine.all_states()), self.default)
            yield Route(conditions, default)
        else:
            yield from self._through(_Junction(above, "entry"), conditions, passed)
