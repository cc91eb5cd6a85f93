"""The crowd as a picture: a point of light for each agent, in the colour of its state."""

import numpy as np
import pygame
from pygame import Color, Surface

from moveset.crowd import Crowd
from moveset.demo.crowd_moths import HEIGHT, WIDTH, Moth
from moveset.demo.view import font
from moveset.demo.view.palette import DIM, INK, RED, TEAL, WHITE

# Each state's colour, and how brightly one agent in it shines.
LIGHTS = {
    Moth.Flying.Calm.Drift: (Color("#3f8cff"), 0.30),
    Moth.Flying.Calm.Flutter: (TEAL, 0.36),
    Moth.Flying.Flee: (Color("#ffb42b"), 0.55),
    Moth.Flying.Wary: (RED, 0.46),
    Moth.Flying.Dazed: (Color("#a445ff"), 0.42),
}
_AFTERGLOW = (205, 205, 212)


class View:
    def __init__(self, swarm: Crowd) -> None:
        self._swarm = swarm
        self._sparks, self._glow, self._canvas, self._fade = (
            Surface((WIDTH, HEIGHT), depth=32) for _ in range(4)
        )
        self._fade.fill(_AFTERGLOW)
        shades = {state: Color("black").lerp(*light) for state, light in LIGHTS.items()}
        colours = [shades.get(state, Color("black")) for state in swarm.states]  # type: ignore[arg-type]
        self._palette = np.array([self._sparks.map_rgb(colour) for colour in colours], np.uint32)

    def expose(self) -> None:
        """Add this frame's agents to the fading trails of the last ones."""
        swarm = self._swarm
        # Rounding can leave an agent exactly on the far edge.
        columns = np.minimum(swarm["x"].astype(np.intp), WIDTH - 1)
        rows = np.minimum(swarm["y"].astype(np.intp), HEIGHT - 1)
        self._sparks.fill(0)
        pygame.surfarray.pixels2d(self._sparks)[columns, rows] = self._palette.take(swarm.leaf)
        self._glow.blit(self._fade, special_flags=pygame.BLEND_RGB_MULT)
        self._glow.blit(self._sparks, special_flags=pygame.BLEND_RGB_ADD)

    def draw(self, update_ms: float, frame_ms: float) -> Surface:
        canvas, swarm = self._canvas, self._swarm
        canvas.fill(INK)
        canvas.blit(self._glow, special_flags=pygame.BLEND_RGB_ADD)
        pointer = swarm["pointer_x"], swarm["pointer_y"]
        pygame.draw.aacircle(canvas, WHITE, pointer, 4)
        pygame.draw.aacircle(canvas, DIM, pointer, 10, 1)

        self._panel(pygame.Rect(14, 14, 232, 218))
        font.write(canvas, f"{len(swarm):,} MOTHS", 26, 24, WHITE, scale=3)
        for top, name, value in ((58, "UPDATE", update_ms), (78, "FRAME", frame_ms)):
            font.write(canvas, name, 26, top, DIM, scale=2)
            font.write(canvas, f"{value:.1f} MS", 236, top, WHITE, align=1, scale=2)
        for row, (state, (colour, _)) in enumerate(LIGHTS.items()):
            top, count = 108 + 23 * row, swarm.count(state)
            font.write(canvas, state.__name__.upper(), 26, top, colour, scale=2)
            font.write(canvas, f"{count:,}", 236, top, WHITE, align=1, scale=2)
            canvas.fill(colour, (28, top + 18, max(1, 206 * count // len(swarm)), 2))
        self._panel(pygame.Rect(0, HEIGHT - 28, WIDTH, 28))
        hint = "THEY FLEE THE POINTER     CLICK FOR A BANG     ESC TO QUIT"
        font.write(canvas, hint, WIDTH / 2, HEIGHT - 23, DIM, align=0.5, scale=2)
        return canvas

    def _panel(self, area: pygame.Rect) -> None:
        shade = Surface(area.size, pygame.SRCALPHA)
        shade.fill((INK.r, INK.g, INK.b, 232))
        self._canvas.blit(shade, area)
