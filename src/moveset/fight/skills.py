"""Attacks as frozen data."""

from dataclasses import dataclass, fields
from typing import Any

from moveset.fight import _fields


@dataclass(frozen=True, slots=True)
class Skill:
    """One attack: it winds up, is active, then recovers. Times are in game seconds.

    `dizzy` is how long a hit dizzies its target. During the last `cancel` seconds of the recovery
    the fighter may start another move. An `armored` swing goes on through hits that do not dizzy.
    `reach` is for the game's own hit test. `animation` and `sound` are keys of the fighter's
    configuration, and default to the skill's name.
    """

    name: str
    damage: int
    dizzy: float = 0.0
    wind_up: float = 0.2
    active: float = 0.1
    recovery: float = 0.3
    cancel: float = 0.0
    reach: float = 1.0
    breaks_guard: bool = False
    armored: bool = False
    animation: str | None = None
    sound: str | None = None

    def __post_init__(self) -> None:
        _fields.settle(
            self,
            name=_fields.text,
            damage=_fields.whole,
            dizzy=_fields.not_negative,
            wind_up=_fields.not_negative,
            active=_fields.not_negative,
            recovery=_fields.not_negative,
            cancel=_fields.not_negative,
            reach=_fields.not_negative,
            breaks_guard=_fields.flag,
            armored=_fields.flag,
            animation=_fields.optional(_fields.text),
            sound=_fields.optional(_fields.text),
        )
        if self.cancel > self.recovery:
            raise _fields.wrong("cancel", f"at most the recovery ({self.recovery:g})", self.cancel)

    @property
    def seconds(self) -> float:
        """The length of the whole swing."""
        return self.wind_up + self.active + self.recovery


def skill_to_data(skill: Skill) -> dict[str, Any]:
    return {key: getattr(skill, key) for key in _KEYS}


def skill_from_data(key: str, data: Any) -> Skill:
    values = _fields.table(key, data)
    with _fields.within(f"{key}."):
        return _fields.build(Skill, values)


_KEYS = tuple(each.name for each in fields(Skill))
