"""The game object that a `FighterBrain` drives."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, ClassVar

from moveset.fight import _fields
from moveset.fight._fields import FighterError
from moveset.fight.brain import FighterBrain
from moveset.fight.buffer import InputBuffer
from moveset.fight.clips import Animator, Clip, ClipPlayer, Sounds
from moveset.fight.combos import Combo
from moveset.fight.config import FighterConfig
from moveset.fight.skills import Skill, skill_from_data, skill_to_data

_SAVE_VERSION = 1


class Outcome(Enum):
    """What came of a hit."""

    MISSED = "missed"
    BLOCKED = "blocked"
    HURT = "hurt"
    GUARD_BROKEN = "guard_broken"
    KILLED = "killed"


class Fighter:
    """A character with health, moves, animations and sounds.

    Building one starts its entrance, so a subclass sets the attributes that its entrance reads
    before it calls `super().__init__`. A move returns False if the fighter is not `ready`.
    """

    brain_class: ClassVar[type[FighterBrain[Any]]] = FighterBrain
    renamed: ClassVar[Mapping[str, Any]] = {}
    """States of older saves that have other names now, as for a machine's `restore`."""

    def __init__(
        self,
        config: FighterConfig,
        animator: Animator | None = None,
        sounds: Sounds | None = None,
    ) -> None:
        self.config: FighterConfig = _fields.instance_of(FighterConfig)("config", config)
        self.animator: Animator = ClipPlayer() if animator is None else animator
        self.sounds = sounds
        self.target: Fighter | None = None
        self.swing: Skill | None = None
        self.combo = Combo(config.combos, config.combo_timeout)
        self.animation = "enter"
        self._stretch: float | None = None
        self._before_hurt = "idle"
        self._hp = config.max_hp
        self._listed = 0
        self._buffer = InputBuffer(config.input_buffer)
        self.brain: FighterBrain[Any] = self.brain_class(self)
        self.brain.start()

    def update(self, dt: float) -> None:
        """Play one frame: the animation, then the machine, then a press that came early."""
        _fields.not_negative("dt", dt)
        for name in self.animator.update(dt):
            self.animation_event(name)
        if self.swing is None:
            self.combo.update(dt)
        self._buffer.update(dt)
        self.brain.update(dt)
        if self.animation == "hurt" and self.animation_ended:
            self.play_animation(self._before_hurt)
        if self._buffer.pending is not None and self.perform(self._buffer.pending):
            self._buffer.clear()

    @property
    def hp(self) -> int:
        """Health, kept from 0 to `max_hp`. Setting it to 0 kills, and the dead stay dead."""
        return self._hp

    @hp.setter
    def hp(self, value: int) -> None:
        _fields.number("hp", value)
        if self.alive:
            self._hp = _fields.whole("hp", max(0, min(value, self.config.max_hp)))
            if not self.alive:
                self.brain.send("die")

    @property
    def alive(self) -> bool:
        return self._hp > 0

    @property
    def ready(self) -> bool:
        """Whether a new move may start: the fighter lives, and every active state can exit."""
        states = (self.brain[state] for state in self.brain.active)
        return self.alive and all(state.can_exit() for state in states)

    @property
    def vulnerable(self) -> bool:
        """Whether hits reach the fighter at all."""
        return self.alive and not self.brain.is_in(FighterBrain.Dodge)

    @property
    def armored(self) -> bool:
        """Whether a hit leaves the fighter's move and animation as they are."""
        return self.swing is not None and self.swing.armored

    # Moves

    def attack(self, skill: Skill | str) -> bool:
        """Swing a skill, or the configured one of that name."""
        if not isinstance(skill, Skill):
            if skill not in self.config.skills:
                mend = _fields.suggest(skill, self.config.skills)
                raise FighterError(f"{self.config.name} has no skill {skill!r}. {mend}")
            skill = self.config.skills[skill]
        return self.ready and self.brain.send("attack", skill)

    def attack_next(self) -> bool:
        """Swing the next skill of the configured `combo_list`, which starts again at its end."""
        if not self.attack(self.next_skill):
            return False
        self._listed += 1
        return True

    @property
    def next_skill(self) -> Skill:
        """The skill that `attack_next` would swing."""
        if not (names := self.config.combo_list):
            raise FighterError(f"{self.config.name} has no combo_list. List its skills there.")
        return self.config.skills[names[self._listed % len(names)]]

    def defend(self, seconds: float | None = None) -> bool:
        seconds = self.config.defense_seconds if seconds is None else seconds
        return self._move("defend", _fields.not_negative("seconds", seconds))

    def dodge(self, seconds: float | None = None) -> bool:
        seconds = self.config.dodge_seconds if seconds is None else seconds
        return self._move("dodge", _fields.not_negative("seconds", seconds))

    def heal(self, amount: int | None = None) -> bool:
        amount = self.config.heal_amount if amount is None else amount
        return self._move("heal", _fields.whole("amount", amount))

    def _move(self, event: str, argument: float) -> bool:
        return self.ready and self.brain.send(event, argument)

    def press(self, button: str) -> None:
        """`perform` it now, or as soon as it can be within the `input_buffer` time."""
        if self.perform(button):
            self._buffer.clear()
        else:
            self._buffer.press(button)

    def perform(self, button: str) -> bool:
        """Start the move of that name: `defend`, `dodge`, `heal` or a skill's."""
        moves = {"defend": self.defend, "dodge": self.dodge, "heal": self.heal}
        if button in self.config.skills:
            return self.attack(button)
        if button not in moves:
            mend = _fields.suggest(button, [*self.config.skills, *moves])
            raise FighterError(f"{self.config.name} has no move {button!r}. {mend}")
        return moves[button]()

    # Hits

    def targets(self, skill: Skill) -> Iterable["Fighter"]:
        """Those whom `skill` reaches now. Override it with the game's hit test."""
        return () if self.target is None else (self.target,)

    def strike(self, skill: Skill) -> bool:
        """Hit all of `targets`, and say whether that landed on any, blocked or not."""
        outcomes = [each.take_hit(skill, self) for each in self.targets(skill) if self.alive]
        return any(outcome is not Outcome.MISSED for outcome in outcomes)

    def take_hit(self, skill: Skill, attacker: "Fighter | None" = None) -> Outcome:
        """Block or suffer a hit. One that breaks the guard goes on to hurt."""
        if not self.vulnerable:
            return Outcome.MISSED
        broken = skill.breaks_guard and self.break_guard()
        if self.brain.is_in(FighterBrain.Defense) and not broken:
            self.play_sound("block")
            return Outcome.BLOCKED
        self.play_sound("hurt")
        self.hp -= skill.damage
        if not self.alive:
            return Outcome.KILLED
        if skill.dizzy:
            self.dizzy(skill.dizzy)
        if not self.armored:
            self._flinch()
        return Outcome.GUARD_BROKEN if broken else Outcome.HURT

    def _flinch(self) -> None:
        self.combo.reset()
        self.brain.send("flinch")
        # A default next state may have started a new swing, which keeps its animation.
        if self.swing is None:
            if self.animation != "hurt":
                self._before_hurt = self.animation
            self.play_animation("hurt")

    def dizzy(self, seconds: float) -> bool:
        """Stop whatever the fighter is doing, and keep it in Idle for at least that long."""
        seconds = _fields.not_negative("seconds", seconds)
        return self.alive and self.brain.send("dizzy", seconds)

    def break_guard(self) -> bool:
        """Drop the guard of a fighter in Defense. Any other is left alone."""
        if not self.brain.is_in(FighterBrain.Defense):
            return False
        self.play_sound("guard_break")
        return self.brain.send("guard_break")

    # Animation and sound

    def play_animation(self, key: str, seconds: float | None = None) -> None:
        """Restart a configured clip, stretched to `seconds` if given. A missing one has ended."""
        self.animation, self._stretch = key, seconds
        self.animator.play(self.config.animations.get(key) or Clip(key, seconds=0), seconds)

    @property
    def animation_ended(self) -> bool:
        return self.animator.time >= 1

    def animation_event(self, name: str) -> None:
        """Called as a frame with an event begins. It plays the sound of that name, if any."""
        self.play_sound(name)

    def play_sound(self, key: str) -> None:
        """Play a configured sound. A missing one is silence."""
        if self.sounds is not None and key in self.config.sounds:
            self.sounds.play(self.config.sounds[key])

    # Saving

    def snapshot(self) -> dict[str, Any]:
        """The fighter and its machine as plain data, without its configuration or `target`."""
        return {
            "version": _SAVE_VERSION,
            "hp": self._hp,
            "swing": self.swing and skill_to_data(self.swing),
            "listed": self._listed,
            "animation": self.animation,
            "stretch": self._stretch,
            "time": self.animator.time,
            "before_hurt": self._before_hurt,
            "combo": self.combo.snapshot(),
            "buffer": self._buffer.snapshot(),
            "brain": self.brain.snapshot(encode=self.encode),
        }

    def restore(self, data: Mapping[str, Any]) -> None:
        """Return to a snapshot, silently. If the data is wrong, nothing changes."""
        saved = _fields.reader("save", data)
        if (version := saved("version", _fields.whole)) != _SAVE_VERSION:
            raise FighterError(f"The save has version {version}; only {_SAVE_VERSION} is known.")
        hp, listed = saved("hp", _fields.whole), saved("listed", _fields.whole)
        swing = saved("swing", _fields.optional(skill_from_data))
        animation, before = saved("animation", _fields.text), saved("before_hurt", _fields.text)
        stretch = saved("stretch", _fields.optional(_fields.not_negative))
        time = saved("time", _fields.not_negative)
        combo = Combo(self.config.combos, self.config.combo_timeout)
        combo.restore(saved("combo", _fields.table))
        buffer = InputBuffer(self.config.input_buffer)
        buffer.restore(saved("buffer", _fields.table))
        machine = saved("brain", _fields.table)

        # The machine's timers may read these two as it is restored.
        previous = self._hp, self.swing
        self._hp, self.swing = min(hp, self.config.max_hp), swing
        try:
            self.brain.restore(machine, decode=self.decode, renamed=self.renamed)
        except BaseException:
            self._hp, self.swing = previous
            raise
        self._listed, self._before_hurt = listed, before
        self.combo, self._buffer = combo, buffer
        self.play_animation(animation, stretch)
        self.animator.seek(time)

    def encode(self, value: object) -> Any:
        """Plain data for a value that a state holds. Extend it, and `decode`, for your own."""
        if not isinstance(value, Skill):
            raise TypeError(f"{type(self).__name__}.encode knows no {type(value).__name__}")
        return skill_to_data(value)

    def decode(self, data: Any) -> object:
        return skill_from_data("skill", data)
