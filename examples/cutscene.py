"""A cutscene as a script. However it ends, played through or skipped, the controls come back."""

from collections.abc import Iterator
from dataclasses import dataclass

from moveset import Machine, Rules, State, until, wait


@dataclass
class Stage:
    has_controls: bool = True
    gate: float = 0.0


class Story(Machine[Stage]):
    class Cutscene(State[Stage]):
        def script(self) -> Iterator[object]:
            self.owner.has_controls = False
            try:
                yield from self.say("Who goes there?")
                yield until(lambda: self.owner.gate >= 1.0)
                yield from self.say("Then come in, if you dare.")
            finally:
                self.owner.has_controls = True

        def say(self, line: str) -> Iterator[object]:
            print(f"{self.elapsed:4.1f}  {line}")
            yield wait(1.5)

        def update(self, dt: float) -> None:
            self.owner.gate += dt / 2

    class Play(State[Stage], final=True):
        def enter(self) -> None:
            print(f"{self.machine.elapsed:4.1f}  play, with controls: {self.owner.has_controls}")

    @classmethod
    def rules(cls, at: Rules[Stage]) -> None:
        at(cls.Cutscene).on_finish().go(cls.Play)
        at(cls.Cutscene).on("skip").go(cls.Play)


def main() -> None:
    watched = Story(Stage())
    for _ in range(16):
        watched.update(0.25)

    skipped = Story(Stage())
    skipped.update(0.5)
    skipped.send("skip")


if __name__ == "__main__":
    main()
