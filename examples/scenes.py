"""A scene stack: a title, the game, and a pause menu that is drawn over the frozen game."""

from moveset import Machine, Rules, State


class Scenes(Machine):
    class Title(State):
        def draw(self, screen: list[str]) -> None:
            screen.append("PRESS START")

    class Play(State):
        def draw(self, screen: list[str]) -> None:
            screen.append(f"playing for {self.elapsed:g} s")

    class Pause(State, transparent=("draw",)):
        def draw(self, screen: list[str]) -> None:
            screen.append("PAUSED")

    @classmethod
    def rules(cls, at: Rules[None]) -> None:
        at(cls.Title).on("start").go(cls.Play)
        at(cls.Play).on("escape").push(cls.Pause)
        at(cls.Pause).on("escape").pop()
        at(cls.Pause).on("quit").go(cls.Title)


def main() -> None:
    scenes = Scenes()
    for key in (None, "start", "escape", None, "escape", "escape", "quit"):
        if key:
            scenes.send(key)
        scenes.update(1.0)
        screen: list[str] = []
        scenes.call("draw", screen)
        print(f"{key or '':7}", " | ".join(screen))


if __name__ == "__main__":
    main()
