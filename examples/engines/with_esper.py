"""esper: the machine is a component, its owner is another, and one processor updates them all."""

from dataclasses import dataclass

import esper

from moveset import Machine, Rules, State, update_all


@dataclass
class Body:
    x: float


class Patrol(Machine[Body]):
    class Right(State[Body]):
        def update(self, dt: float) -> None:
            self.owner.x += dt

    class Left(State[Body]):
        def update(self, dt: float) -> None:
            self.owner.x -= dt

    @classmethod
    def rules(cls, at: Rules[Body]) -> None:
        at(cls.Right).when("x >= 3").go(cls.Left)
        at(cls.Left).when("x <= 0").go(cls.Right)


class Thinking(esper.Processor):
    def process(self, dt: float) -> None:
        update_all((patrol for _, patrol in esper.get_component(Patrol)), dt)


def main() -> None:
    esper.add_processor(Thinking())
    for x in (0.0, 2.0):
        esper.create_entity(body := Body(x), Patrol(body))
    for _ in range(4):
        esper.process(0.5)
    for _, (body, patrol) in sorted(esper.get_components(Body, Patrol)):
        print(patrol, body.x)


if __name__ == "__main__":
    main()
