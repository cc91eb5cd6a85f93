"""`moveset demo --crowd`: a hundred thousand moths that flee the pointer."""

import math
import os
import statistics
import sys
import time
from collections import deque
from pathlib import Path
from typing import Any

from moveset import MovesetError
from moveset.crowd import Crowd
from moveset.demo.crowd_moths import BLAST, HEIGHT, WIDTH, Moth
from moveset.demo.session import check_picture_path
from moveset.errors import require

AGENTS = 100_000
DT = 1 / 60
_HEADLESS_FRAMES = 600
# How often the scripted pointer sets off a bang, in frames.
_BANG_EVERY = 280


class Meadow:
    """The swarm, and how long its last second of frames took."""

    def __init__(self, seed: int) -> None:
        random = require("numpy", "crowd").random.default_rng(seed % 2**63)
        self.swarm = Crowd(
            Moth,
            x=random.uniform(0, WIDTH, AGENTS),
            y=random.uniform(0, HEIGHT, AGENTS),
            vx=0.0,
            vy=0.0,
            shared={"pointer_x": 0.0, "pointer_y": 0.0, "time": 0.0},
            seed=seed,
        )
        self.frame = self.scares = 0
        self.update_times: deque[float] = deque(maxlen=60)

    def update(self, pointer: tuple[float, float], bang: bool) -> None:
        swarm = self.swarm
        self.frame += 1
        swarm["pointer_x"], swarm["pointer_y"] = x, y = pointer
        swarm["time"] = self.frame * DT
        if bang:
            swarm.send("bang", where=(swarm["x"] - x) ** 2 + (swarm["y"] - y) ** 2 < BLAST**2)
        start = time.perf_counter()
        swarm.update(DT)
        self.update_times.append(time.perf_counter() - start)
        self.scares += int(swarm.entered(Moth.Flying.Flee).sum())

    def play_itself(self) -> None:
        turn = self.frame * DT * 0.9
        pointer = WIDTH * (0.6 + 0.28 * math.sin(turn)), HEIGHT * (0.48 + 0.3 * math.sin(2 * turn))
        self.update(pointer, bang=self.frame % _BANG_EVERY == _BANG_EVERY - 1)


def play(
    *,
    frames: int | None = None,
    seed: int = 0,
    headless: bool = False,
    screenshot: Path | None = None,
) -> dict[str, Any]:
    """Play, and return a summary. Headless, a scripted pointer moves through the swarm."""
    if screenshot is not None:
        check_picture_path(screenshot)
    if is_drawn := not headless or screenshot is not None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        require("pygame", "demo")
    meadow = Meadow(seed)
    if is_drawn:
        _show(meadow, frames, headless, screenshot)
    else:
        for _ in range(frames or _HEADLESS_FRAMES):
            meadow.play_itself()
    swarm = meadow.swarm
    leaves = (state for state in swarm.states if state and swarm.states.index(state) in swarm.leaf)
    return {
        "seed": seed,
        "frames": meadow.frame,
        "agents": len(swarm),
        "scares": meadow.scares,
        "states": {state.__name__: swarm.count(state) for state in leaves},
        "update_ms": round(_typical_ms(meadow.update_times), 2),
    }


def _show(meadow: Meadow, frames: int | None, headless: bool, screenshot: Path | None) -> None:
    import pygame

    from moveset.demo.crowd_view import View
    from moveset.demo.window import open_window

    window = None
    if not headless and open_window():
        window = pygame.display.set_mode((WIDTH, HEIGHT), pygame.SCALED | pygame.RESIZABLE)
    elif not headless:
        print("There is no display, so the crowd plays itself, headless.", file=sys.stderr)
    view, clock, frame_times = View(meadow.swarm), pygame.Clock(), deque[float](maxlen=60)
    is_over, pointer = False, None
    while not is_over and meadow.frame != (frames or (None if window else _HEADLESS_FRAMES)):
        start, bang = time.perf_counter(), False
        for event in pygame.event.get() if window else ():
            is_over |= event.type == pygame.QUIT
            is_over |= event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            bang |= event.type == pygame.MOUSEBUTTONDOWN
            if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
                pointer = event.pos
        if pointer is None:
            meadow.play_itself()
        else:
            meadow.update(pointer, bang)
        view.expose()
        picture = view.draw(_typical_ms(meadow.update_times), _typical_ms(frame_times))
        if window:
            window.blit(picture)
            pygame.display.flip()
        frame_times.append(time.perf_counter() - start)
        if window:
            clock.tick(1 / DT)
    if screenshot is not None:
        try:
            pygame.image.save(picture, screenshot)
        except (pygame.error, OSError) as error:
            raise MovesetError(f"The screenshot cannot be saved as {screenshot}: {error}") from None


def _typical_ms(times: deque[float]) -> float:
    return 1000 * statistics.median(times) if times else 0.0
