"""One run of the game, from start to summary, with a window or without."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from moveset import MovesetError
from moveset.demo.autopilot import Autopilot
from moveset.demo.game import DT, Game, Scenes
from moveset.errors import require

# Ten minutes of play. The scripted player needs about one.
_LONGEST = 36_000
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".tga")


def play(
    *,
    frames: int | None = None,
    seed: int = 0,
    headless: bool = False,
    screenshot: Path | None = None,
    inspect: bool = False,
) -> dict[str, Any]:
    """Play, and return a summary. Headless, a scripted player plays `frames`, or to the end."""
    if screenshot is not None:
        check_picture_path(screenshot)
    game = Game()
    followers = [_inspection(game)] if inspect else []
    if not headless or screenshot is not None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        require("pygame", "demo")
        from moveset.demo import window
        from moveset.demo.view.screen import Screen
        from moveset.demo.view.speaker import Speaker

        screen = Screen(game)
        followers.append(screen.follow)

    def after_update() -> None:
        for follow in followers:
            follow()

    if not headless and (surface := window.open_window()) is not None:
        game.sounds = Speaker()
        window.run(surface, game, screen, frames, after_update)
    else:
        if not headless:
            print("There is no display, so the game plays itself, headless.", file=sys.stderr)
        pilot = Autopilot(seed)
        while game.frame < (frames or _LONGEST) and (frames or not game.outcome):
            game.update(pilot.controls(game))
            after_update()
            if inspect:
                # Somebody is watching.
                time.sleep(DT)
    if screenshot is not None:
        window.save_picture(screen, screenshot)
    return {"seed": seed, **game.summary()}


def _inspection(game: Game) -> Callable[[], None]:
    """A function that keeps the inspector on the characters of whichever world is in play."""
    from moveset import inspector

    inspector.watch(game.scenes, name="Scenes")
    watches: list[inspector.Watch] = []
    watched = None

    def follow() -> None:
        nonlocal watched
        if game.world is not watched and not game.scenes.is_in(Scenes.Title):
            watched = game.world
            for watch in watches:
                watch.stop()
            watches[:] = [
                inspector.watch(actor.brain, name=actor.config.name, controls=True)
                for actor in watched.actors
            ]

    return follow


def check_picture_path(path: Path) -> None:
    """Refuse now what could not be saved after the game."""
    if path.suffix.lower() not in _PICTURES:
        raise MovesetError(f"The screenshot {path} must end in one of {', '.join(_PICTURES)}.")
    if not path.parent.is_dir():
        raise MovesetError(
            f"The screenshot's folder, {path.parent}, does not exist. Make it first."
        )
