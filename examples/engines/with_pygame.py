"""pygame-ce: a sprite owns a machine. Input becomes events, and drawing is a phase.

Press space to jump. With a number as its argument, it presses space itself and stops at that frame.
"""

import sys

import pygame

from moveset import Machine, Rules, State

GROUND = 200


class Moves(Machine["Hero"]):
    class Stand(State["Hero"]):
        def draw(self, screen: pygame.Surface) -> None:
            screen.fill("seagreen", self.owner.rect)

    class Jump(State["Hero"]):
        def enter(self) -> None:
            self.speed = -400.0

        def update(self, dt: float) -> None:
            self.speed += 1200.0 * dt
            self.owner.rect.bottom = min(self.owner.rect.bottom + self.speed * dt, GROUND)
            if self.speed > 0 and self.owner.rect.bottom == GROUND:
                self.go(Moves.Stand)

        def draw(self, screen: pygame.Surface) -> None:
            screen.fill("gold", self.owner.rect)

    @classmethod
    def rules(cls, at: Rules["Hero"]) -> None:
        at(cls.Stand).on(pygame.K_SPACE).go(cls.Jump)


class Hero(pygame.sprite.Sprite):
    rect: pygame.FRect

    def __init__(self) -> None:
        super().__init__()
        self.rect = pygame.FRect(150, GROUND - 40, 20, 40)
        self.moves = Moves(self)

    def update(self, dt: float) -> None:
        self.moves.update(dt)


def main(frames: int = sys.maxsize) -> None:
    screen, clock, hero = pygame.display.set_mode((320, 240)), pygame.Clock(), Hero()
    sprites = pygame.sprite.Group(hero)
    hero.moves.listen(lambda _: print(hero.moves))
    if frames != sys.maxsize:
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_SPACE))
    for _ in range(frames):
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                return
            if event.type == pygame.KEYDOWN:
                hero.moves.send(event.key)
        sprites.update(clock.tick(60) / 1000)
        screen.fill("black")
        hero.moves.call("draw", screen)
        pygame.display.flip()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
