import copy
import gc
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

from moveset import Machine, SnapshotError, State, from_enum, load, outline
from tests.saving import knight as k

DOOR = "Shut\n  -> Open(2) on knock\nOpen (seconds: float)\n  -> Shut after seconds"
Door = outline(DOOR)


class BackDoor(Door):
    class Shut(Door.Shut): ...


class Outer(Machine):
    Left = Door
    Right = Door


def pickled(value):
    return pickle.loads(pickle.dumps(value))


CLONES = pytest.mark.parametrize("clone", [pickled, copy.deepcopy])


@CLONES
def test_a_copy_goes_on_alone_with_an_owner_of_its_own(clone):
    knight = k.stunned_in_a_fight()
    knight.listen(lambda change: pytest.fail("A copy has no listeners."))
    twin = clone(knight)
    assert twin["Idle"].things == k.things(twin)
    assert k.play_on(twin) == k.WHAT_FOLLOWS
    assert (str(knight), knight["Stunned"].elapsed) == ("Stunned", 0.25)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_works(protocol):
    door = Door()
    door.send("knock")
    assert pickle.loads(pickle.dumps(door, protocol)).snapshot() == door.snapshot()


@CLONES
@pytest.mark.parametrize("start", ["owner", "machine", "state"])
def test_cycles_are_closed_from_any_end(clone, start):
    knight = k.stunned_in_a_fight()
    owner = knight.owner
    owner.brain, owner.swing, owner.hits = knight, knight["Swing"], knight.hits
    owner = clone({"owner": owner, "machine": knight, "state": owner.swing}[start])
    owner = owner if start == "owner" else owner.owner
    assert owner.brain is not knight and owner.brain.owner is owner
    assert owner.swing is owner.brain["Swing"] and owner.swing.hits is owner.hits
    assert k.play_on(owner.brain) == k.WHAT_FOLLOWS


def test_a_shallow_copy_shares_the_owner_and_values_but_not_the_states():
    knight = k.stunned_in_a_fight()
    twin = copy.copy(knight)
    assert twin.owner is knight.owner and twin["Swing"].hits is knight.hits
    twin.go("Idle")
    assert (str(twin), str(knight), knight["Swing"].machine) == ("Idle", "Stunned", knight)


def test_a_state_is_not_copied_apart_from_its_machine():
    with pytest.raises(SnapshotError, match="Copy the machine"):
        copy.copy(Door()["Shut"])
    with pytest.raises(SnapshotError, match="belongs to no machine"):
        copy.deepcopy(State())


@pytest.mark.parametrize("name", ["__getstate__", "__setstate__"])
def test_a_way_of_copying_that_would_be_ignored_is_refused(name):
    with pytest.raises(SnapshotError, match=f"Custom defines {name}"):
        copy.deepcopy(type("Custom", (Door,), {name: lambda *_: None})())


@CLONES
@pytest.mark.parametrize("cls", [Door, BackDoor, Outer, from_enum(k.Mood), outline(DOOR)])
def test_in_one_process_the_classes_are_the_same(clone, cls):
    machine = cls()
    machine.send("knock")
    twin, active = clone((machine, machine.active))
    assert (type(twin), twin.active, active) == (cls, machine.active, machine.active)


def test_a_class_that_is_gone_is_made_again_once():
    fuse = load(Path(__file__).with_name("fuse.scxml"), prefix="gone")()
    fuse.update(0.25)
    data, cls = pickle.dumps(fuse), weakref.ref(type(fuse))
    del fuse
    gc.collect()
    assert cls() is None
    first, second = pickle.loads(data), pickle.loads(data)
    first.update(0.75)
    assert (str(first), first.owner.lit, str(second)) == ("gone", 1, "burning")
    assert type(first) is type(second)


def test_two_hundred_levels_are_pickled():
    cls = outline("\n".join(f"{' ' * level}S{level}" for level in range(200)))
    machine = cls()
    machine.start()
    data = pickle.dumps(machine)
    del cls, machine
    gc.collect()
    assert len(pickle.loads(data).active) == 200


WORKERS = f"""
import multiprocessing, pathlib
from moveset import load, outline

Door = outline({DOOR!r})

class Owner:
    def on_enter_open(self, seconds):
        self.opened = seconds

def knock(door):
    door.send("knock")
    door.update(0.5)
    return door, door.current is Door.Open

if __name__ == "__main__":
    file = pathlib.Path("door.states")
    file.write_text({DOOR!r}, encoding="utf-8")
    doors = [Door(Owner()), load(file)(Owner())]
    file.unlink()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for old, (new, is_global) in zip(doors, pool.map(knock, doors)):
            print(type(new) is type(old), is_global, new, new["Open"].elapsed, new.owner.opened)
"""


def test_machines_cross_to_a_worker_process_and_back(tmp_path):
    (tmp_path / "game.py").write_text(WORKERS, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "game.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert done.stdout.splitlines() == ["True True Open 0.5 2", "True False Open 0.5 2"], (
        done.stderr
    )


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_machines_made_after_a_copy_still_get_their_variables(tmp_path, duplicate):
    (tmp_path / "a.scxml").write_text(
        '<scxml><datamodel><data id="n" expr="1"/></datamodel><state id="a"/></scxml>', "utf-8"
    )
    counter = load(tmp_path / "a.scxml")
    duplicate(counter())
    assert vars(counter().owner) == {"n": 1}
