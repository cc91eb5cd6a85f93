"""States with no class of their own take their hooks from the owner."""

import functools
import json

import pytest

from moveset import DefinitionError, Machine, MovesetWarning, RequestError, State, outline
from tests.needs import case

NESTED = "Idle\nMove\n  Walk\n  Run"
HOOKS = ("enter", "update", "late_update", "exit")


def snake(hook, path):
    return f"on_{hook}_{path.replace('.', '_').lower()}"


def camel(hook, path):
    return f"on{hook.title().replace('_', '')}{path.replace('.', '')}"


def owner_with(**methods):
    return type("Owner", (), methods)()


def recorder(*names):
    """An owner with those methods, and the list of their calls."""
    calls = []

    def method(name):
        return lambda self: calls.append(name)

    return owner_with(**{name: method(name) for name in names}), calls


class Player:
    """Holds a step's instructions, and the calls that it has caused."""

    def perform(self, verb, target=None, args=()):
        if verb.endswith("update"):
            getattr(self.machine, verb)(1 / 60)
        elif verb == "revert":
            (self.machine[target] if target else self.machine).revert()
        else:
            getattr(self.machine, verb)(target, *args)

    def hook(self, hook, path, *args):
        move, args = (args[0], args[1:]) if path == "Move" else (None, args)
        name = f"{hook} {path}"
        self.calls.append(" ".join([name, *map(str, args if hook == "enter" else ())]))
        if name in self.hooks:
            self.perform(*self.hooks.pop(name))
        elif name == "enter Move":
            move.set(self.child)


@pytest.mark.parametrize("spell", [snake, camel])
def test_the_recorded_traces_match(spell):
    methods = {
        spell(hook, path): functools.partialmethod(Player.hook, hook, path)
        for hook in HOOKS
        for path in ("Idle", "Move", "Move.Walk", "Move.Run")
    }
    brain, owner = outline(NESTED), type("Owner", (Player,), methods)
    cases = json.loads(case("nested-machine.json").read_text(encoding="utf-8"))
    assert cases
    for steps in cases:
        player = owner()
        machine = player.machine = brain(player)
        move = machine[brain.Move]
        for step in steps:
            player.calls, player.hooks, player.child = [], dict(step["hooks"]), step["child"]
            player.perform(*step["do"])
            states = (machine.current, machine.previous, move.current, move.previous)
            then = [state and state.__name__ for state in states]
            assert (player.calls, then) == (step["calls"], step["then"])


def test_dt_and_the_parents_object_go_to_those_that_take_them():
    calls = []

    class Ogre:
        def on_update_move(self, move, dt):
            calls.append((move, dt))

        def on_update_move_walk(self, dt):
            calls.append(dt)

        def on_late_update_move(self):
            calls.append("move")

        @staticmethod
        def on_late_update_move_walk(dt):
            calls.append(-dt)

        @classmethod
        def on_exit_move(cls, move):
            calls.append((cls, move))

    machine = outline(NESTED)(Ogre())
    machine.go("Walk")
    machine.update(0.5)
    machine.late_update(0.25)
    machine.stop()
    move = machine["Move"]
    assert calls == [(move, 0.5), 0.5, "move", -0.25, (Ogre, move)]


def test_a_method_says_what_an_undeclared_state_takes():
    calls = []
    owner = owner_with(on_enter_b=lambda self, x, *, y=2: calls.append((x, y)))
    machine = outline("A\nB")(owner)
    machine.start()
    with pytest.raises(RequestError, match="missing a required argument: 'x'"):
        machine.go("B")
    assert str(machine) == "A"
    machine.go("B", 1, y=3)
    assert calls == [(1, 3)]


def test_a_method_that_takes_nothing_ignores_arguments_and_refuses_keywords_in_time():
    owner, calls = recorder("on_enter_b", "on_exit_a")
    machine = outline("A\nB")(owner)
    machine.start()
    with pytest.raises(RequestError, match="'x'"):
        machine.go("B", x=1)
    assert calls == []
    machine.go("B", 1, 2)
    assert calls == ["on_exit_a", "on_enter_b"]


def test_declared_parameters_arrive_with_their_defaults_as_far_as_they_are_taken():
    calls = []
    brain = outline("A\nB (x: int, y: int = 2, z: int = 3)")
    brain(owner_with(on_enter_b=lambda self, x, y: calls.append((x, y)))).go("B", z=9, x=1)
    assert calls == [(1, 2)]


async def sleeps(self): ...


def yields(self):
    yield


@pytest.mark.parametrize(
    ("name", "method", "message"),
    [
        ("on_exit_a", lambda self, x: 0, r"takes more .*\nWrite def on_exit_a\(self\)"),
        ("on_update_a", lambda self, dt, x: 0, r"Write def on_update_a\(self, dt\)"),
        ("on_update_p", lambda self, dt: 0, r"state object first.\n.*\(self, state, dt\)"),
        ("on_enter_p_b", lambda self, y: 0, r"another order.\n.*\(self, x, y\)"),
        ("on_enter_a", sleeps, "would never run"),
        ("on_update_a", yields, "would never run"),
    ],
)
def test_a_misshapen_method_is_refused_at_its_line(name, method, message):
    with pytest.raises(DefinitionError, match=message) as caught:
        outline("A\nP\n  B (x: int, y: int)")(owner_with(**{name: method}))
    assert caught.value.place == (__file__, method.__code__.co_firstlineno)


def test_a_prefix_lets_one_owner_have_two_machines():
    owner, calls = recorder("legs_on_enter_idle", "armsOnEnterIdle", "on_enter_idle")
    outline(NESTED, prefix="arms")(owner).start()
    outline(NESTED, prefix="legs_")(owner).start()
    assert calls == ["armsOnEnterIdle", "legs_on_enter_idle"]


def test_nested_in_a_class_an_outline_goes_by_its_prefix_or_else_by_its_new_path():
    class Body(Machine, parallel=True):
        Legs = outline(NESTED + "\n-> Run on flee", prefix="legs")
        Arms = outline("Idle\nBlock")

    owner, calls = recorder("legs_on_enter_idle", "legs_on_enter_move_run", "on_enter_arms_idle")
    Body(owner).send("flee")
    assert calls == ["legs_on_enter_idle", "on_enter_arms_idle", "legs_on_enter_move_run"]


@pytest.mark.parametrize(
    ("prefix", "written", "meant"),
    [
        ("", "on_enter_move_wlak", "on_enter_move_walk"),
        ("", "on_enter_wlak", "on_enter_move_walk"),
        ("", "on_exit_run", "on_exit_move_run"),
        ("", "on_udpate_idle", "on_update_idle"),
        ("", "on_late_updat_idle", "on_late_update_idle"),
        ("", "onEnterWallSlid", "onEnterWallSlide"),
        ("", "on_enter_wall_slid", "on_enter_wall_slide"),
        ("legs", "legs_on_enter_idel", "legs_on_enter_idle"),
    ],
)
def test_a_near_miss_warns_once_with_the_right_name(prefix, written, meant):
    brain = outline(NESTED + "\nWallSlide", prefix=prefix)
    owner, _ = recorder(written)
    with pytest.warns(MovesetWarning, match=f"{written} is no hook.*\nDid you mean '{meant}'"):
        brain(owner)
    brain(owner)


def test_ordinary_methods_raise_no_alarm_and_are_not_called():
    names = ("on_enter", "on_update", "on_enter_water", "on_hit", "on_move", "once", "on_key_move")
    owner, calls = recorder(*names, "_on_enter_idle")
    outline(NESTED)(owner).update(0.1)
    assert calls == []


def test_names_that_collide_once_joined_matter_only_if_the_method_exists():
    brain = outline(NESTED + "\nMoveWalk")
    assert brain(recorder("on_enter_idle")[0]).go("MoveWalk")
    with pytest.raises(DefinitionError, match=r"Outline\.Move\.Walk or to Outline\.MoveWalk"):
        brain(recorder("on_enter_move_walk")[0])


def test_both_spellings_of_one_hook_are_refused():
    with pytest.raises(DefinitionError, match="onEnterIdle and on_enter_idle are the same hook"):
        outline(NESTED)(recorder("onEnterIdle", "on_enter_idle")[0])


def test_spaces_and_other_scripts_in_names():
    owner, calls = recorder("on_enter_heavy_attack", "on_enter_heavy_attack_待机", "on_enter")
    outline('"Heavy attack"\n  待机\n    ★')(owner).start()
    assert calls == ["on_enter_heavy_attack", "on_enter_heavy_attack_待机"]


def test_each_class_of_owner_has_its_own_hooks_frame_after_frame():
    brain = outline(NESTED)
    first, first_calls = recorder("on_update_idle")
    second, second_calls = recorder("onLateUpdateIdle")
    machines = [brain(first), brain(second), brain()]
    for machine in machines * 3:
        machine.update(0.1)
        machine.late_update(0.1)
    assert (first_calls, second_calls) == (["on_update_idle"] * 3, ["onLateUpdateIdle"] * 3)
    assert vars(first) == {}


def test_a_subclass_adds_states_rules_and_hooks_and_leaves_the_base_alone():
    base = outline("Idle\n  -> Walk on go\nMove\n  Walk\n  Run")
    owner, calls = recorder("on_enter_move_walk", "on_exit_move_walk", "on_enter_move_run")

    class Coward(base):
        class Walk(base.Move.Walk):
            def enter(self):
                calls.append("own enter")

        class Run(base.Move.Run): ...

        class Flee(State): ...

        @classmethod
        def rules(cls, at):
            super().rules(at)
            at(cls.Move).on("boo").go(cls.Flee)

    coward, plain = Coward(owner), base(owner)
    coward.send("go")
    coward.go(base.Move.Run)
    coward.send("boo")
    assert (str(coward), calls) == ("Flee", ["own enter", "on_exit_move_walk", "on_enter_move_run"])
    plain.send("go")
    assert (plain.send("boo"), str(plain), calls[3:]) == (
        False,
        "Move.Walk",
        ["on_enter_move_walk"],
    )


def test_a_state_that_is_replaced_outright_calls_no_owner_method():
    class Quiet(outline(NESTED)):
        class Idle(State): ...

    owner, calls = recorder("on_enter_idle")
    Quiet(owner).start()
    assert calls == []
