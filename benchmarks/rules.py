"""Frames that use more of the engine, and changes that are more than a bare `go`."""

from benchmarks import by_hand
from benchmarks.charts import Nested, Owner, counting
from benchmarks.core import started, updating
from benchmarks.measure import Table, Target, duration, figure, in_turns, loop
from moveset import Machine, State

LONG = 1e9


class Ogre(Owner):
    def __init__(self):
        super().__init__()
        self.hp, self.distance, self.stamina = 100, 50.0, 10.0


class Guarded(Nested):
    @classmethod
    def rules(cls, at):
        at(cls.Alive).when("hp <= 0").go(cls.Dead)
        at(cls.Alive.Move).when("stamina < 1.0").go(cls.Alive.Idle)
        at(cls.Alive.Move).after(LONG).go(cls.Alive.Idle)
        at(cls.Alive.Move.Walk).when("distance < 10.0").go(cls.Alive.Move.Run)


class GuardedAlive(counting(by_hand.Parent)):
    def update(self, dt):
        if self.owner.hp <= 0:
            raise AssertionError
        self.owner.count += 1


class GuardedMove(counting(by_hand.Parent)):
    elapsed = 0.0

    def update(self, dt):
        self.elapsed += dt
        if self.owner.stamina < 1.0 or self.elapsed >= 1e9:
            raise AssertionError
        self.owner.count += 1


class GuardedWalk(by_hand.leaf()):
    def tick(self, dt):
        if self.owner.distance < 10.0:
            raise AssertionError
        self.owner.count += 1


def guarded_by_hand(owner):
    alive = GuardedAlive(owner, GuardedMove(owner, GuardedWalk(owner)))
    return by_hand.Pattern(owner, alive)


class Regions(Machine, parallel=True):
    class Legs(counting(State)):
        class Stand(counting(State)): ...

        class Walk(counting(State)): ...

    class Arms(counting(State)):
        class Rest(counting(State)): ...

        class Swing(counting(State)): ...


class RegionsByHand:
    def __init__(self, owner):
        self.legs = by_hand.Alive(owner, by_hand.Idle(owner), by_hand.Walk(owner))
        self.arms = by_hand.Move(owner, by_hand.Run(owner), by_hand.Dead(owner))

    def start(self):
        self.legs.arrive()
        self.arms.arrive()

    def update(self, dt):
        self.legs.tick(dt)
        self.arms.tick(dt)


class Busy(Machine):
    class Idle(counting(State)): ...

    class Walk(counting(State)): ...

    class Hurt(State):
        def enter(self, damage):
            self.owner.count += 1

    @classmethod
    def rules(cls, at):
        at(cls.Idle).when("hp < 0").go(cls.Walk)
        at(cls.Walk).when("hp < 0").go(cls.Idle)


def frames() -> Table:
    guarded = Guarded(Ogre())
    guarded.go("Walk")
    cases = {
        "Three expression guards and a timer": (guarded, started(guarded_by_hand, Ogre()), 3),
        "Two regions": (started(Regions, Ogre()), started(RegionsByHand, Ogre()), 4),
    }
    rows, ratios = [], []
    for name, (ours, theirs, hooks) in cases.items():
        for machine, owner in ((ours, ours.owner), (theirs, getattr(theirs, "legs", theirs).owner)):
            owner.count = 0
            machine.update(1 / 60)
            assert owner.count == hooks, name
        times = in_turns({"ours": updating(ours), "theirs": updating(theirs)})
        ratios.append(times["ours"] / times["theirs"])
        rows.append([name, *map(duration, times.values()), figure(ratios[-1])])
    return Table(
        "Frames with rules and regions",
        "A frame in which nothing fires: the nested chart with rules, against the state pattern "
        "with the same `if`s in its hooks; and two regions of two levels each.",
        ["", "Moveset", "Hand-written", "Ratio"],
        rows,
        [
            Target(
                "A frame with three guards and a timer, times hand-written", ratios[0], at_most=1.15
            )
        ],
    )


def changes() -> Table:
    def machine(hp=100):
        owner = Ogre()
        owner.hp = hp
        return started(Busy, owner)

    heard = machine()
    heard.listen(id)
    twice = {
        "`go`": loop("m.go('Walk'); m.go('Idle')", m=machine()),
        "`force` with an argument": loop("m.force('Hurt', 1); m.force('Hurt', 2)", m=machine()),
        "`go` with a listener": loop("m.go('Walk'); m.go('Idle')", m=heard),
        "`go` in a region": loop("m.go('Walk'); m.go('Stand')", m=started(Regions, Ogre())),
        "`push` or `pop`": loop("m.push('Walk'); m.pop()", m=machine()),
        "A frame in which a rule fires": loop("m.update(0.1); m.update(0.1)", m=machine(hp=-1)),
    }
    times = in_turns(twice)
    return Table(
        "Other changes",
        "A bare `go` or event is one look-up and one compiled function. These do more.",
        ["", "A change", "Times a bare `go`"],
        [[name, duration(time / 2), figure(time / times["`go`"])] for name, time in times.items()],
    )


def run() -> list[Table]:
    return [frames(), changes()]
