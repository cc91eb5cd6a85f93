"""arcade: a sprite's machine reads the platformer physics. It needs no window.

In a game, call `physics.update()` and `sprites.update(delta_time)` from `on_update`.
"""

import arcade

from moveset import Machine, Rules, State


class Moves(Machine["Hero"]):
    class Fall(State["Hero"]): ...

    class Stand(State["Hero"]): ...

    class Jump(State["Hero"]):
        def enter(self) -> None:
            self.owner.change_y = 12

    @classmethod
    def rules(cls, at: Rules["Hero"]) -> None:
        at(cls.Fall).when(lambda hero: hero.physics.can_jump()).go(cls.Stand)
        at(cls.Stand).on("jump").go(cls.Jump)
        at(cls.Jump).when("change_y <= 0").go(cls.Fall)


class Hero(arcade.SpriteSolidColor):
    def __init__(self, walls: arcade.SpriteList[arcade.Sprite]) -> None:
        super().__init__(20, 40, center_y=100)
        self.physics = arcade.PhysicsEnginePlatformer(self, walls=walls, gravity_constant=1)
        self.moves = Moves(self)

    def update(self, delta_time: float = 1 / 60, *args: object, **kwargs: object) -> None:
        self.moves.update(delta_time)


def main() -> None:
    walls, sprites = arcade.SpriteList(lazy=True), arcade.SpriteList(lazy=True)
    walls.append(arcade.SpriteSolidColor(400, 20))
    sprites.append(hero := Hero(walls))
    hero.moves.listen(lambda _: print(hero.moves))
    for frame in range(90):
        if frame == 30:
            hero.moves.send("jump")
        hero.physics.update()
        sprites.update(1 / 60)


if __name__ == "__main__":
    main()
