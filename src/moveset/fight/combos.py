"""Combos: a binary tree of light and heavy hits, and one fighter's place in it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

from moveset.fight import _fields
from moveset.fight._fields import FighterError
from moveset.fight.skills import Skill

ROOT = 1
LAST = 256
# A hit takes the position from i to 2i plus this.
BRANCHES = {"heavy": 0, "light": 1}


class Effect(Enum):
    """What a node of a combo tree does to the hit that reaches it."""

    MORE_DAMAGE = "more_damage"
    GUARD_BREAK = "guard_break"
    LONG_DIZZY = "long_dizzy"
    SHORT_DIZZY = "short_dizzy"

    def apply(self, skill: Skill) -> Skill:
        """A copy of `skill` with this effect."""
        match self:
            case Effect.MORE_DAMAGE:
                return replace(skill, damage=skill.damage * 3 // 2)
            case Effect.GUARD_BREAK:
                return replace(skill, breaks_guard=True)
            case Effect.LONG_DIZZY:
                return replace(skill, dizzy=skill.dizzy + 2)
            case Effect.SHORT_DIZZY:
                return replace(skill, dizzy=skill.dizzy + 1)


class ComboTree:
    """The combos that a fighter knows. It never changes, so fighters may share one.

    A key is a sequence such as `"light light heavy"`, or its position in the heap: the root is 1,
    a heavy hit goes from `i` to `2i`, and a light one to `2i + 1`. A value is an effect, its name,
    or `"none"`. The hits on the way to a combo are in the tree too, with no effect.
    """

    def __init__(self, combos: Mapping[Any, Effect | str | None] | None = None) -> None:
        self._effects: dict[int, Effect | None] = {}
        keys: dict[int, object] = {}
        for key, effect in (combos or {}).items():
            position = _position(key)
            if position in keys:
                raise FighterError(f"{key!r} is the same combo as {keys[position]!r}. Keep one.")
            keys[position] = key
            self._effects[position] = _effect(repr(key), effect)
            while (position := position // 2) > ROOT:
                self._effects.setdefault(position, None)

    def step(self, position: int, hit: str) -> tuple[int, Effect | None]:
        """Where `hit` leads from `position`, and its effect. Off the tree is the root and None."""
        if hit in BRANCHES and (child := 2 * position + BRANCHES[hit]) in self._effects:
            return child, self._effects[child]
        return ROOT, None

    @property
    def sequences(self) -> dict[tuple[str, ...], Effect]:
        """Every combo that has an effect, as its hits, shortest first."""
        return {_hits(at): effect for at, effect in sorted(self._effects.items()) if effect}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ComboTree) and self._effects == other._effects

    def __repr__(self) -> str:
        combos = {" ".join(hits): effect.value for hits, effect in self.sequences.items()}
        return f"ComboTree({combos})"


class Combo:
    """One fighter's place in a combo tree. A pause of `timeout` seconds returns it to the root."""

    def __init__(self, tree: ComboTree, timeout: float) -> None:
        self.tree = tree
        self.timeout = timeout
        self.reset()

    def reset(self) -> None:
        self.position = ROOT
        self.effect: Effect | None = None
        self._pause = 0.0

    def hit(self, skill: Skill) -> Skill:
        """Step by the skill's name, and return the skill with the effect found there, if any."""
        self.position, self.effect = self.tree.step(self.position, skill.name)
        self._pause = 0.0
        return self.effect.apply(skill) if self.effect else skill

    def update(self, dt: float) -> None:
        """Count time spent between hits."""
        if self.position != ROOT:
            self._pause += dt
            if self._pause >= self.timeout - _fields.INSTANT:
                self.reset()

    @property
    def hits(self) -> tuple[str, ...]:
        """The hits so far."""
        return _hits(self.position)

    @property
    def finished(self) -> bool:
        """Whether no hit can carry this combo further."""
        return all(self.tree.step(self.position, hit)[0] == ROOT for hit in BRANCHES)

    def snapshot(self) -> dict[str, Any]:
        effect = self.effect.value if self.effect else None
        return {"position": self.position, "effect": effect, "pause": self._pause}

    def restore(self, data: Mapping[str, Any]) -> None:
        saved = _fields.reader("combo", data)
        self.position = saved("position", _fields.counting)
        self.effect = saved("effect", _effect)
        self._pause = saved("pause", _fields.not_negative)


def _hits(position: int) -> tuple[str, ...]:
    return tuple("light" if bit == "1" else "heavy" for bit in f"{position:b}"[1:])


def _position(key: object) -> int:
    if re.fullmatch(r"-?[0-9]{1,9}", str(key)):
        position = int(str(key))
    else:
        position = ROOT
        for hit in str(key).replace(",", " ").lower().split():
            if hit not in BRANCHES:
                raise FighterError(f"{key!r} has the hit {hit!r}. {_fields.suggest(hit, BRANCHES)}")
            position = 2 * position + BRANCHES[hit]
    if not ROOT < position <= LAST:
        raise FighterError(
            f"{key!r} is outside the combo tree, whose positions run from 2 to {LAST}: "
            "one to seven hits, or eight heavy ones."
        )
    return position


def _effect(key: str, value: object) -> Effect | None:
    if value is None or isinstance(value, Effect):
        return value
    effects = {effect.value: effect for effect in Effect} | {"none": None}
    name = _fields.text(key, value)
    if name not in effects:
        mend = _fields.suggest(name, effects)
        raise FighterError(f"{key} has the unknown effect {name!r}. {mend}")
    return effects[name]
