"""A fighter's numbers, animations, sounds and skills, and reading them from TOML or JSON."""

import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from moveset.errors import Place, closest, warn
from moveset.fight import _fields
from moveset.fight._fields import FighterError
from moveset.fight.clips import Clip
from moveset.fight.combos import BRANCHES, ComboTree
from moveset.fight.skills import Skill

T = TypeVar("T")

_LARGEST_FILE = 32 * 2**20
_KIT_ANIMATIONS = ("enter", "idle", "dizzy", "hurt", "defense", "dodge", "heal", "die")
_KIT_SOUNDS = ("enter", "hurt", "block", "guard_break", "dodge", "heal", "die")


@dataclass(frozen=True, slots=True)
class FighterConfig:
    """What a designer tunes. It never changes, so every fighter of a kind shares one."""

    name: str
    max_hp: int
    defense_seconds: float = 1.0
    dodge_seconds: float = 0.4
    heal_amount: int = 0
    input_buffer: float = 0.2
    combo_timeout: float = 0.6
    numbers: Mapping[str, float] = field(default_factory=dict)
    animations: Mapping[str, Clip] = field(default_factory=dict)
    sounds: Mapping[str, str] = field(default_factory=dict)
    skills: Mapping[str, Skill] = field(default_factory=dict)
    combos: ComboTree = field(default_factory=ComboTree)
    combo_list: Sequence[str] = ()

    def __post_init__(self) -> None:
        _fields.settle(
            self,
            name=_fields.text,
            max_hp=_fields.counting,
            defense_seconds=_fields.not_negative,
            dodge_seconds=_fields.not_negative,
            heal_amount=_fields.whole,
            input_buffer=_fields.not_negative,
            combo_timeout=_fields.positive,
            numbers=_fields.table_of(_fields.number),
            animations=_fields.table_of(_fields.instance_of(Clip)),
            sounds=_fields.table_of(_fields.text),
            skills=_fields.table_of(_fields.instance_of(Skill)),
            combos=_fields.instance_of(ComboTree),
            combo_list=_fields.list_of(_fields.text),
        )
        for key, skill in self.skills.items():
            if skill.name != key:
                raise _fields.wrong(f"skills.{key}.name", f"its key, {key!r}", skill.name)
            if skill.animation:
                _refer(f"skills.{key}.animation", skill.animation, "animations", self.animations)
            if skill.sound:
                _refer(f"skills.{key}.sound", skill.sound, "sounds", self.sounds)
        for index, name in enumerate(self.combo_list):
            _refer(f"combo_list[{index}]", name, "skills", self.skills)
        for hit in BRANCHES:
            if any(hit in hits for hits in self.combos.sequences):
                _refer("combos", hit, "skills", self.skills)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "FighterConfig":
        """Read a `.toml` or `.json` file. The fighter's name defaults to the file's."""
        path = Path(path)
        with _fields.within(f"{path}: "):
            data = _fields.table("The file's top level", _parse(path))
            config = cls.from_dict({"name": path.stem, **data})
        _warn_of_misspellings(path, config)
        return config

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "FighterConfig":
        """Build from plain data laid out as in a file."""
        values = _fields.table("The configuration", data)
        for key, check in (("skills", _skills), ("animations", _clips), ("combos", _combos)):
            if key in values:
                values[key] = check(_fields.table(key, values[key]))
        return _fields.build(cls, values)


def _refer(key: str, name: str, section: str, known: Mapping[str, object]) -> None:
    if name not in known:
        raise FighterError(
            f"{key} names {name!r}, which is not in {section}. {_fields.suggest(name, known)}"
        )


def _entry(kind: type[T], section: str, key: str, value: object) -> T:
    values = {"name": key, **_fields.table(f"{section}.{key}", value)}
    with _fields.within(f"{section}.{key}."):
        return _fields.build(kind, values)


def _skills(table: Mapping[str, Any]) -> dict[str, Skill]:
    return {key: _entry(Skill, "skills", key, value) for key, value in table.items()}


def _clips(table: Mapping[str, Any]) -> dict[str, Clip]:
    return {
        key: _entry(Clip, "animations", key, {"name": value} if isinstance(value, str) else value)
        for key, value in table.items()
    }


def _combos(table: Mapping[str, Any]) -> ComboTree:
    with _fields.within("combos: "):
        return ComboTree(table)


def _parse(path: Path) -> object:
    kind = path.suffix.lower()
    if kind not in (".toml", ".json"):
        raise FighterError("A fighter's file must end in .toml or .json.")
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise FighterError("The file is larger than the limit of 32 MB.")
        if kind == ".json":
            return json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FighterError(f"The file cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise FighterError("The file is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise FighterError("The file is nested too deeply.") from None
    except ValueError as error:
        raise FighterError(f"The file is not valid {kind[1:].upper()}: {error}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise FighterError(f"{key} appears twice in one table. Keep one.")
        table[key] = value
    return table


def _warn_of_misspellings(path: Path, config: FighterConfig) -> None:
    """A game may add any animation or sound, so a key is suspect only near one that is absent."""
    skills = config.skills.values()
    animations = [*_KIT_ANIMATIONS, *(skill.animation or skill.name for skill in skills)]
    sounds = [*_KIT_SOUNDS, *(skill.sound or skill.name for skill in skills)]
    for section, given, played in (
        ("animations", config.animations, animations),
        ("sounds", config.sounds, sounds),
    ):
        absent = [key for key in played if key not in given]
        for key in given:
            if key not in played and (close := closest(key, absent, cutoff=0.75)):
                warn(f"{section}.{key} may be misspelt. Did you mean {close!r}?", Place(str(path)))
