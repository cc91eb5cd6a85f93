"""The charts of `charts`, written by hand in two ways. Neither keeps time or guards re-entry.

`Pattern` is the state pattern as it is kept in a game's code: one `Parent` class does the nesting,
with no `super()` calls, and each state holds only its hooks. `Fused` is as quick as hand-written
code can be: each parent's hooks pass the call to the child themselves.
"""

from benchmarks.charts import counting


class Leaf:
    def __init__(self, owner):
        self.owner = owner


class Parent:
    def __init__(self, owner, *children):
        self.owner = owner
        self.children = children
        self.current = self.previous = None

    def arrive(self, *args):
        self.enter(*args)
        self.current = self.children[0]
        self.current.arrive(*args)

    def tick(self, dt):
        self.update(dt)
        self.current.tick(dt)

    def leave(self):
        self.current.leave()
        self.previous = self.current
        self.current = None
        self.exit()

    def change(self, state, *args):
        if state is not self.current:
            self.current.leave()
            self.previous = self.current
            self.current = state
            state.arrive(*args)


def leaf():
    """A leaf's hooks are called directly, with nothing in between."""
    cls = counting(Leaf)
    cls.arrive, cls.tick, cls.leave = cls.enter, cls.update, cls.exit
    return cls


Idle, Walk, Run, Dead = leaf(), leaf(), leaf(), leaf()
Alive, Move = counting(Parent), counting(Parent)


class Pattern(Parent):
    def start(self):
        self.current = self.children[0]
        self.current.arrive()

    def update(self, dt):
        self.current.tick(dt)


def flat_pattern(owner):
    return Pattern(owner, Idle(owner), Walk(owner), Run(owner), Dead(owner))


def nested_pattern(owner):
    move = Move(owner, Walk(owner), Run(owner))
    return Pattern(owner, Alive(owner, Idle(owner), move), Dead(owner))


class FusedMove(Parent):
    def arrive(self):
        self.owner.count += 1
        self.current = self.children[0]
        self.current.arrive()

    def tick(self, dt):
        self.owner.count += 1
        self.current.tick(dt)

    def leave(self):
        self.current.leave()
        self.previous = self.current
        self.current = None
        self.owner.count += 1


class FusedAlive(Parent):
    def arrive(self):
        self.owner.count += 1
        self.current = self.children[0]
        self.current.arrive()

    def tick(self, dt):
        self.owner.count += 1
        self.current.tick(dt)


class Fused(Parent):
    def start(self):
        self.current = self.children[0]
        self.current.arrive()

    def update(self, dt):
        self.current.tick(dt)


def nested_fused(owner):
    move = FusedMove(owner, Walk(owner), Run(owner))
    return Fused(owner, FusedAlive(owner, Idle(owner), move), Dead(owner))
