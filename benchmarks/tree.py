"""A tick of a 20-node behaviour tree, against py_trees."""

from types import SimpleNamespace

import py_trees

from benchmarks.measure import Table, Target, duration, figure, in_turns
from moveset import Machine, State
from moveset.tree import Action, Condition, Runner, Selector, Sequence, Status

# A selector of five sequences. The first four fail at their last condition; the fifth runs on.
BRANCHES = [["yes", "yes", "no"]] * 4 + [["yes", "work"]]


def yes(owner):
    owner.ticks += 1
    return True


def no(owner):
    owner.ticks += 1
    return False


def work(owner):
    owner.ticks += 1
    return Status.RUNNING


LEAVES = {"yes": Condition(yes), "no": Condition(no), "work": Action(work)}
TREE = Selector(*(Sequence(*map(LEAVES.get, names), reactive=True) for names in BRANCHES))


class Brain(Machine):
    class Think(State):
        tree = TREE


class Leaf(py_trees.behaviour.Behaviour):
    def __init__(self, name, owner):
        super().__init__(name)
        self.owner = owner
        status = py_trees.common.Status
        self.result = {"yes": status.SUCCESS, "no": status.FAILURE, "work": status.RUNNING}[name]

    def update(self):
        self.owner.ticks += 1
        return self.result


def peer(owner):
    branches = [
        py_trees.composites.Sequence("branch", False, [Leaf(name, owner) for name in names])
        for names in BRANCHES
    ]
    return py_trees.composites.Selector("root", False, branches)


def run() -> list[Table]:
    owners = [SimpleNamespace(ticks=0) for _ in range(3)]
    runner, brain, root = Runner(TREE, owners[0]), Brain(owners[1]), peer(owners[2])
    assert len(str(TREE).splitlines()) == len(list(root.iterate())) == 20

    def updating(thing):
        def work(count):
            for _ in range(count):
                thing.update(1 / 60)

        return work

    def ticking(count):
        for _ in range(count):
            root.tick_once()

    contenders = {
        "Moveset, on a runner": updating(runner),
        "Moveset, in a state": updating(brain),
        "py_trees": ticking,
    }
    for contender in contenders.values():
        contender(10)
    assert [owner.ticks for owner in owners] == [140] * 3
    times = in_turns(contenders)
    speed_ups = {name: times["py_trees"] / time for name, time in times.items()}
    return [
        Table(
            "A behaviour tree",
            "One tick of a selector of five sequences, 20 nodes in all, that visits every node.",
            ["", "A tick", "Times faster than py_trees"],
            [[name, duration(times[name]), figure(speed_ups[name])] for name in times],
            [
                Target(
                    "A tree in a state: times faster than py_trees",
                    speed_ups["Moveset, in a state"],
                    at_least=15,
                )
            ],
        )
    ]
