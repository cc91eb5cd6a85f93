"""Panda3D: a node is the owner, a task drives the machine, and the messenger sends it events."""

from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, NodePath

from moveset import Machine, Rules, State


class Door(Machine[NodePath]):
    class Shut(State[NodePath]): ...

    class Opening(State[NodePath]):
        def update(self, dt: float) -> None:
            self.owner.set_h(90 * self.elapsed)

    class Open(State[NodePath]):
        def enter(self) -> None:
            self.owner.set_h(90)

    @classmethod
    def rules(cls, at: Rules[NodePath]) -> None:
        at(cls.Shut).on("use").go(cls.Opening)
        at(cls.Opening).after(1.0).go(cls.Open)


def main() -> None:
    base = ShowBase(windowType="none")
    clock = ClockObject.get_global_clock()
    clock.mode, clock.dt = ClockObject.M_non_real_time, 1 / 60
    door = Door(base.render.attach_new_node("door"))
    door.listen(lambda _: print(door, round(door.owner.get_h())))

    def drive(task):
        door.update(clock.dt)
        return task.cont

    base.task_mgr.add(drive, "door")
    base.accept("e", door.send, ["use"])
    base.messenger.send("e")
    for _ in range(70):
        clock.tick()  # A window would do this.
        base.task_mgr.step()


if __name__ == "__main__":
    main()
