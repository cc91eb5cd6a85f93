"""A pose turned into joints, and a pen that draws shapes along them."""

import math
from itertools import pairwise

import pygame
from pygame import Surface, Vector2
from pygame.typing import ColorLike

from moveset.demo.view.poses import Pose

_LEG = 6.2


def ray(degrees: float, length: float) -> Vector2:
    return Vector2(length, 0).rotate(degrees)


class Skeleton:
    """Joints of a figure that faces right, with the floor between its feet at (0, 0)."""

    def __init__(self, pose: Pose, shoulders: float = 1.0) -> None:
        self.pose = pose
        self.hip = Vector2(0, pose.sink - 12)
        self.neck = self.hip + ray(pose.lean - 90, 10)
        self.head = self.neck + ray(pose.lean * 1.2 - 90, 4)
        chest = self.hip + ray(pose.lean - 90, 8)
        self.shoulder = chest - ray(pose.lean, shoulders)
        self.far_shoulder = chest + ray(pose.lean, shoulders)
        self.hand = self.shoulder + ray(pose.arm, 8)
        self.far_hand = self.far_shoulder + ray(pose.shield, 7)
        self.foot = Vector2(pose.front, -1.5 - pose.front_lift)
        self.far_foot = Vector2(pose.back, -1.5 - pose.back_lift)

    def knee(self, foot: Vector2) -> Vector2:
        half = (foot - self.hip) / 2
        bend = math.sqrt(max(0, _LEG**2 - half.length_squared()))
        return self.hip + half + ray(half.as_polar()[1] - 90, bend)


class Pen:
    """Draws in the skeleton's units, scaled, on a surface whose middle is (0, 0)."""

    def __init__(self, surface: Surface, scale: float, spin: float = 0) -> None:
        self._surface, self._scale, self._spin = surface, scale, spin

    def _place(self, point: Vector2) -> Vector2:
        pivot = Vector2(0, -8)
        turned = (point - pivot).rotate(self._spin) + pivot
        return turned * self._scale + self._surface.get_rect().center

    def shape(self, colour: ColorLike, origin: Vector2, degrees: float, *xy: float) -> None:
        """A polygon, given as x, y, x, y... around `origin` and turned by `degrees`."""
        corners = zip(xy[::2], xy[1::2], strict=True)
        self.polygon(colour, [origin + Vector2(corner).rotate(degrees) for corner in corners])

    def polygon(self, colour: ColorLike, corners: list[Vector2]) -> None:
        pygame.draw.polygon(self._surface, colour, [round(self._place(at)) for at in corners])

    def disc(self, colour: ColorLike, centre: Vector2, radius: float) -> None:
        pygame.draw.circle(self._surface, colour, round(self._place(centre)), radius * self._scale)

    def limb(self, colour: ColorLike, width: float, *joints: Vector2) -> None:
        for start, end in pairwise(joints):
            length, degrees = (end - start).as_polar()
            half = max(0, width / 2 - 0.5 / self._scale)
            self.shape(colour, start, degrees, 0, -half, length, -half, length, half, 0, half)
        for joint in joints[1:-1]:
            self.disc(colour, joint, width / 2)

    def leg(
        self, colour: ColorLike, boot: ColorLike, width: float, body: Skeleton, foot: Vector2
    ) -> None:
        knee = body.knee(foot)
        self.limb(colour, width, body.hip, knee, foot)
        self.limb(boot, width, knee.lerp(foot, 0.35), foot)
        self.shape(boot, foot, 0, -width / 2, -1, 1.5, -1, 3, 0.8, -width / 2, 0.8)
