"""The two charts that are measured. Every hook adds 1 to `owner.count`.

Flat: Idle, Walk, Run, Dead. Nested: Alive{Idle, Move{Walk, Run}}, Dead.
"""

from moveset import Machine, State


class Owner:
    def __init__(self):
        self.count = 0


def counting(base):
    """A state class with hooks of its own. Python specialises each function for one class."""
    namespace = {}
    for hook, parameters in (("enter", ""), ("update", ", dt"), ("exit", "")):
        exec(f"def {hook}(self{parameters}):\n    self.owner.count += 1", {}, namespace)
    return type("Counting", (base,), namespace)


class Flat(Machine):
    class Idle(counting(State)): ...

    class Walk(counting(State)): ...

    class Run(counting(State)): ...

    class Dead(counting(State)): ...

    @classmethod
    def rules(cls, at):
        at(cls.Idle).on("toggle").go(cls.Walk)
        at(cls.Walk).on("toggle").go(cls.Idle)


class Nested(Machine):
    class Alive(counting(State)):
        class Idle(counting(State)): ...

        class Move(counting(State)):
            class Walk(counting(State)): ...

            class Run(counting(State)): ...

    class Dead(counting(State)): ...

    @classmethod
    def rules(cls, at):
        at(cls.Alive.Idle).on("toggle").go(cls.Alive.Move)
        at(cls.Alive.Move).on("toggle").go(cls.Alive.Idle)
