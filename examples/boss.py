"""A boss that winds up, strikes and recovers, can be stunned in mid-swing, and stays dead."""

from dataclasses import dataclass, field

from moveset import Machine, Rules, State


@dataclass
class Ogre:
    hp: int = 100
    distance: float = 20.0
    hits: list[float] = field(default_factory=list)


class Boss(Machine[Ogre]):
    class Alive(State[Ogre]):
        class Idle(State[Ogre]): ...

        class Chase(State[Ogre]):
            def update(self, dt: float) -> None:
                self.owner.distance -= 4.0 * dt

        class Attack(State[Ogre]):
            class WindUp(State[Ogre]): ...

            class Strike(State[Ogre]):
                def enter(self) -> None:
                    self.owner.hits.append(self.machine.elapsed)

            class Recover(State[Ogre]): ...

        class Stunned(State[Ogre]):
            def enter(self, seconds: float) -> None: ...

    class Dead(State[Ogre], final=True): ...

    @classmethod
    def rules(cls, at: Rules[Ogre]) -> None:
        alive, attack = cls.Alive, cls.Alive.Attack
        at(alive).when("hp <= 0").go(cls.Dead)
        at(alive).on("stun").push(alive.Stunned)
        at(alive.Stunned).after("seconds").pop()
        at(alive.Idle).when("distance < 10").go(alive.Chase)
        at(alive.Chase).when("distance < 2").go(attack)
        at(attack.WindUp).after(0.5).go(attack.Strike)
        at(attack.Strike).after(0.25).go(attack.Recover)
        at(attack.Recover).after(1.0).go(alive.Idle)


def main() -> None:
    ogre = Ogre(distance=3.0)
    boss = Boss(ogre)
    boss.listen(lambda change: print(f"{change.time:5.2f}  {boss!s:22} {change.cause}"))
    for frame in range(1, 301):
        if frame == 30:
            boss.send("stun", 1.0)
        if frame == 212:  # The very frame in which the second wind-up ends.
            ogre.hp = 0
        boss.update(1 / 60)
    print("hits landed:", len(ogre.hits))


if __name__ == "__main__":
    main()
