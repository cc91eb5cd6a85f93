"""A snapshot and a restore, against `deepcopy` of a hand-written machine with the same data."""

import copy
import json
from operator import attrgetter

from benchmarks.measure import Table, Target, duration, figure, in_turns, loop
from moveset.demo.autopilot import Autopilot
from moveset.demo.game import Game
from moveset.fight import FighterBrain


class ByHand:
    """A state of the usual pattern, with the same data as `state` has in the snapshot `data`."""

    def __init__(self, state, data, parent=None, path=""):
        self.owner, self.parent = state.owner, parent
        self.elapsed, self.came_from = state.elapsed, state.came_from
        vars(self).update(vars(state))
        if "skill" in data["arguments"].get(path, ()):
            self.skill = state.owner.config.skills[data["arguments"][path]["skill"]["$encoded"]]
        if timers := data["entered"].get(path, {}).get("timers"):
            self.timers = [due for *_, due in timers]
        if parent is None:
            self.now = data["now"]
            self.cooldowns = {rule: until for _, rule, _, until in data.get("cooldowns", ())}
        made = {
            cls: ByHand(state.machine[cls], data, self, f"{path}.{cls.__name__}".lstrip("."))
            for cls in _children(type(state))
        }
        if made:
            self.children = list(made.values())
            self.current, self.previous = made.get(state.current), made.get(state.previous)

    def count(self):
        return 1 + sum(child.count() for child in getattr(self, "children", ()))


def _children(cls):
    members = (getattr(cls, name) for name in dir(cls) if name[0].isupper())
    return [member for member in members if isinstance(member, type)]


def boss_late_in_a_fight():
    """In mid-swing, with two thirds of its health gone."""
    game, pilot = Game(), Autopilot(0)
    while not game.outcome:
        game.update(pilot.controls(game))
        boss = game.world.boss
        if boss and boss.pounds == 2 and boss.brain.is_in(FighterBrain.Attack):
            return boss
    raise RuntimeError("The fight ended before the boss's last phase.")


def run() -> list[Table]:
    boss = boss_late_in_a_fight()
    brain, skills = boss.brain, boss.config.skills
    encode, decode = attrgetter("name"), skills.__getitem__
    data = brain.snapshot(encode=encode)
    # From a twin, since looking at a state makes its object.
    by_hand = ByHand(copy.copy(brain), data)
    names = {
        "brain": brain,
        "by_hand": by_hand,
        "left_out": {id(each): each for each in (boss, *skills.values())},
        "boss": boss,
        "data": data,
        "encode": encode,
        "decode": decode,
        "deepcopy": copy.deepcopy,
        "json": json,
    }
    both, baseline = "Snapshot and restore", "`deepcopy` of the hand-written machine"
    statements = {
        baseline: "deepcopy(by_hand, left_out.copy())",
        both: "brain.restore(brain.snapshot(encode=encode), decode=decode)",
        "Snapshot alone": "brain.snapshot(encode=encode)",
        "Restore alone": "brain.restore(data, decode=decode)",
        "Both, with the kit's encoder, which saves and checks the whole skill": (
            "brain.restore(brain.snapshot(encode=boss.encode), decode=boss.decode)"
        ),
        "Both, through JSON text": (
            "brain.restore(json.loads(json.dumps(brain.snapshot(encode=encode))), decode=decode)"
        ),
    }
    times = in_turns({name: loop(statement, **names) for name, statement in statements.items()})
    return [
        Table(
            "Saving and rolling back",
            f"The demo's boss in mid-swing, late in a fight: {by_hand.count() - 1} states, and "
            f"{len(json.dumps(data)):,} bytes of JSON. Neither side copies the owner or the skill, "
            "which the snapshot encodes by its name.",
            ("", "Time", "Times faster"),
            [(name, duration(t), figure(times[baseline] / t)) for name, t in times.items()],
            [
                Target(
                    "Snapshot and restore, times faster than deepcopy",
                    times[baseline] / times[both],
                    at_least=8,
                )
            ],
        )
    ]
