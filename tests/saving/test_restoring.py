import copy
from pathlib import Path
from types import SimpleNamespace

import pytest

from moveset import Machine, SnapshotError, State, load, outline, wait
from tests.saving import knight as k
from tests.saving.knight import Knight, Logged, Owner, reloaded


def test_a_new_machine_goes_on_as_the_original_would_have():
    knight = reloaded(k.stunned_in_a_fight(), Knight(Owner()))
    assert knight.owner.log == []
    assert (str(knight), knight["Swing"].elapsed, knight["Stunned"].elapsed) == (
        "Stunned",
        0.5,
        0.25,
    )
    assert (knight.previous, knight["Stunned"].came_from) == (Knight.Idle, Knight.Fight.Legs.Stand)
    assert k.play_on(knight) == k.WHAT_FOLLOWS


def test_one_snapshot_rolls_back_again_and_again():
    knight = k.stunned_in_a_fight()
    data = knight.snapshot(encode=k.encode)
    untouched, swing = copy.deepcopy(data), knight["Swing"]
    for _ in range(3):
        knight.hits.append(3)
        swing.added_later = True
        knight.restore(data, decode=k.decode)
        assert knight["Swing"] is swing
        assert vars(swing) == {"hits": [1, 2]}
        assert knight.snapshot(encode=k.encode) == data == untouched
        assert k.play_on(knight) == k.WHAT_FOLLOWS


def test_came_from_lasts_as_long_as_the_activation():
    knight = reloaded(k.stunned_in_a_fight())
    assert (knight["Swing"].came_from, knight["March"].came_from) == (Knight.Fight.Arms.Guard, None)
    knight.go("Idle")
    assert knight["Swing"].came_from is None


def test_history_survives_json():
    machine = outline("A (deep history)\n  X\n  Y\n    P\n    Q\nB")()
    machine.go("Q")
    machine.go("B")
    loaded = reloaded(machine)
    loaded.go("A")
    assert str(loaded) == "A.Y.Q"


def test_a_timer_is_exact_to_the_frame_after_hours():
    machine = outline("A\nB\n  -> A after 0.5")()
    for _ in range(40):
        machine.update(255.9)
    machine.go("B")
    seen = []
    for _ in range(30):
        machine.update(1 / 60)
        machine = reloaded(machine)
        seen.append(str(machine))
    assert seen == ["B"] * 29 + ["A"]


def test_a_timer_that_has_fired_does_not_fire_again():
    class Bell(Machine):
        class Wait(State): ...

        @classmethod
        def rules(cls, at):
            at(cls.Wait).after(1).do(lambda log: log.append("first"))
            at(cls.Wait).after(1).when(lambda log: "open" in log).do(lambda log: log.append("last"))

    bell = Bell([])
    bell.update(1)
    bell = reloaded(bell)
    bell.owner.append("open")
    bell.update(1)
    assert bell.owner == ["first", "open", "last"]


@pytest.mark.parametrize(("prepare", "then"), [("__str__", "Idle"), ("stop", "stopped")])
def test_not_started_and_stopped_are_kept_apart(prepare, then):
    blank, knight = Knight(Owner()), k.stunned_in_a_fight()
    getattr(blank, prepare)()
    reloaded(blank, knight).update(0.1)
    assert str(knight) == then


def test_a_parent_that_an_exception_left_childless_stays_so():
    class Broken(Machine):
        class Parent(State):
            class Child(State):
                def enter(self):
                    raise OSError

    broken = Broken()
    with pytest.raises(OSError):
        broken.start()
    broken = reloaded(broken)
    broken.update(0.1)
    assert str(broken) == "Parent"


def test_a_finish_that_waits_under_a_push_is_kept():
    class Worker(Machine):
        class Work(State):
            def enter(self):
                self.push(Worker.Break)
                self.finish()

        class Break(State): ...

        class Home(State): ...

        @classmethod
        def rules(cls, at):
            at(cls.Work).on_finish().go(cls.Home)

    worker = Worker()
    worker.start()
    worker = reloaded(worker)
    assert str(worker) == "Break"
    worker.pop()
    assert str(worker) == "Home"


class Counting(Machine):
    class Idle(State): ...

    class Lazy(State):
        def __init__(self):
            self.owner.append("init")


def test_init_runs_once_whichever_side_of_the_snapshot_it_falls():
    machine = Counting([])
    machine.start()
    before = machine.snapshot()
    machine.go("Lazy")
    machine.go("Idle")
    loaded = reloaded(machine, Counting([]))
    loaded.go("Lazy")
    assert loaded.owner == []
    machine.restore(before)
    machine.go("Lazy")
    assert machine.owner == ["init", "init"]


def test_slots_are_saved_and_unset_ones_stay_unset():
    class Slim(Machine):
        class Aim(State):
            __slots__ = ("__secret", "angle", "range")

    machine, other = Slim(), Slim()
    machine["Aim"].angle, machine["Aim"]._Aim__secret, other["Aim"].range = (1, 2), "x", 9
    aim = reloaded(machine, other)["Aim"]
    assert (aim.angle, aim._Aim__secret, hasattr(aim, "range"), vars(aim)) == (
        (1, 2),
        "x",
        False,
        {},
    )


def test_names_with_dots_are_not_paths():
    machine = outline('a\n  b\n"a.b"')()
    machine.go(vars(type(machine))["a.b"])
    assert machine.snapshot()["active"] == ["a\\.b"]
    assert reloaded(machine).active == machine.active


def test_from_an_update_hook_the_frame_goes_on_with_the_restored_states():
    class Rewinder(Machine):
        class Play(State):
            def update(self, dt):
                if self.owner.saved:
                    self.machine.restore(self.owner.saved)

            class Early(State):
                def update(self, dt):
                    self.owner.log.append(("early", self.elapsed))

            class Late(Early): ...

    machine = Rewinder(SimpleNamespace(log=[], saved=None))
    machine.update(1)
    saved = machine.snapshot()
    machine.go("Late")
    machine.update(5)
    machine.owner.saved = saved
    machine.update(5)
    assert machine.owner.log == [("early", 1), ("early", 5), ("early", 1)]


def test_listeners_stay_and_hear_one_change():
    knight, heard = Knight(Owner()), []
    knight.start()
    knight.listen(lambda c: heard.append((c.cause, c.source.__name__, c.target.__name__, c.time)))
    reloaded(k.stunned_in_a_fight(), knight).pop()
    assert heard == [("restore", "Idle", "Stunned", 0.75), ("pop", "Stunned", "Stand", 0.75)]


def test_what_a_listener_asks_for_runs_after_the_restore():
    knight = Knight(Owner())
    knight.listen(lambda change: change.cause == "restore" and knight.go("Idle"))
    assert str(reloaded(k.stunned_in_a_fight(), knight)) == "Idle"


class Scripted(Machine):
    class Once(Logged, restartable=True):
        def script(self):
            self.owner.log.append("begin")
            try:
                yield wait(1)
            finally:
                self.owner.log.append("finally")
                self.spoilt = True
                if self.owner.patience is None:
                    raise OSError
                self.owner.patience or self.go("Other")

    class Other(Logged): ...


def test_a_restartable_script_is_closed_and_starts_again_in_the_next_frame():
    machine = Scripted(Owner())
    machine.start()
    machine.owner.patience = 0
    machine.restore(machine.snapshot())
    assert (str(machine), vars(machine["Once"])) == ("Once", {})
    assert machine.owner.log == ["enter Once", "begin", "finally"]
    machine.update(0.1)
    assert machine.owner.log[3:] == ["begin"]
    machine.stop()


def test_a_script_that_has_ended_stays_ended():
    machine = Scripted(Owner())
    machine.update(2)
    loaded = reloaded(machine, Scripted(Owner()))
    loaded.update(2)
    assert loaded.owner.log == []


def test_the_restore_completes_even_if_a_finally_raises():
    machine, other = Scripted(Owner()), Scripted(Owner())
    machine.start()
    other.go("Other")
    machine.owner.patience = None
    with pytest.raises(OSError):
        machine.restore(other.snapshot())
    assert machine.snapshot() == other.snapshot()


def test_variables_belong_only_to_an_owner_that_the_machine_made():
    fuse = load(Path(__file__).with_name("fuse.scxml"))
    own, given = fuse(), fuse(SimpleNamespace(lit=40))
    own.start()
    given.start()
    assert reloaded(own, fuse()).owner.lit == 1
    assert "variables" not in given.snapshot()
    with pytest.raises(SnapshotError, match="made with no owner"):
        given.restore(own.snapshot())
