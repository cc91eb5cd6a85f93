import pygame

from moveset.demo.crowd import play


def test_the_demo_scares_a_hundred_thousand_moths_and_draws_them(compiled, tmp_path):
    summary = play(frames=50, seed=1, headless=True, screenshot=tmp_path / "crowd.png")
    assert (summary["frames"], summary["agents"]) == (50, 100_000)
    assert sum(summary["states"].values()) == 100_000
    assert summary["scares"] >= summary["states"]["Flee"] > 1_000
    pixels = pygame.surfarray.array3d(pygame.image.load(tmp_path / "crowd.png"))[260:].astype(int)
    red, blue = pixels[..., 0], pixels[..., 2]
    assert (red > blue + 60).sum() > 1_000 and (blue > red + 60).sum() > 10_000
    again = play(frames=50, seed=1, headless=True)
    assert again["states"] == summary["states"]
