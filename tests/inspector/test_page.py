"""The page in a real browser."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from moveset import inspector, outline
from tests.inspector.ogre import Brain, Signal

expect.set_options(timeout=30_000)


@contextmanager
def running(*args):
    """The address that a command prints."""
    command = [sys.executable, "-m", "moveset", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            found = (re.search(rb"http://\S+", line) for line in process.stdout)
            yield next(filter(None, found))[0].decode()
        finally:
            process.kill()


def lit(page, mark="active"):
    return page.locator(f"#diagram .node.{mark} > text:first-of-type")


def play_until(page, brain, is_done, dt=0.0):
    for _ in range(1500):
        brain.update(dt)
        if is_done():
            return
        page.wait_for_timeout(20)
    pytest.fail("the page never got there")


def test_the_running_demo_is_watched_steered_and_recorded(page, tmp_path):
    with running("demo", "--headless", "--inspect", "--frames", 36_000) as url:
        page.goto(url)
        expect(lit(page)).to_have_text([re.compile("Level|Arena")])
        page.locator(".machine:not(.ended)", has_text="Knight").click()
        expect(page.locator("#diagram")).to_contain_text("PlayerBrain")
        expect(page.locator(".change", has_text="when steer != 0").first).to_contain_text(
            "player.py"
        )
        page.click("#pause")
        expect(page.locator("#status")).to_have_text("Paused")
        page.select_option("#state", label="Die")
        page.click("#force")
        expect(page.locator(".change").first).to_contain_text(re.compile("Die.*force.*this page"))
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "bug.json")
    expect(page.locator("#status")).to_have_text("Reconnecting")

    with running("inspect", tmp_path / "bug.json", "--no-browser") as url:
        page.goto(url)
        page.locator(".machine", has_text=re.compile("Knight.*Die")).click()
        expect(lit(page)).to_have_text(["Die"])
        expect(page.locator("#status")).to_have_text("Recording")
        expect(page.locator("#pause")).to_be_hidden()


def test_the_present_is_lit_and_the_past_can_be_visited(page, brain):
    url = inspector.watch(brain).url
    brain.update(2.0)
    brain.go(Brain.Move)
    brain.update(1.5)
    brain.send("stun", 5.0)
    brain.update(1.0)
    page.goto(url)
    play_until(page, brain, lambda: page.locator(".timer").count())
    expect(lit(page)).to_have_text(["Stunned"])
    expect(lit(page, "paused")).to_have_text(["Walk"])
    expect(page.locator(".taken")).to_contain_text("on stun")
    expect(page.locator(".card.active")).to_contain_text(
        re.compile(r"1\.00 s.*4\.00 s left.*stars10")
    )
    expect(page.locator("#no-controls")).to_be_visible()

    # Twelve seconds are in view, so this is three seconds in.
    box = page.locator("#timeline").bounding_box()
    page.click("#timeline", position={"x": 14 + (box["width"] - 28) / 4, "y": 30})
    expect(lit(page)).to_have_text(["Walk"])
    expect(lit(page, "paused")).to_have_count(0)
    expect(page.locator(".elapsed").first).to_have_text(re.compile(r"1\.0|0\.9"))
    page.keyboard.press("ArrowLeft")
    expect(lit(page)).to_have_text(["Idle"])
    page.locator(".change", has_text="Move.Walk").last.click()
    expect(page.locator("#past span")).to_have_text("As it was at 2.00 s")
    page.click("#now")
    expect(lit(page)).to_have_text(["Stunned"])

    before = page.locator("#diagram .s5").bounding_box()
    page.click("#zoom-in")
    zoomed = page.locator("#diagram .s5").bounding_box()
    assert zoomed["width"] == pytest.approx(before["width"] * 1.3, rel=0.02)
    page.mouse.move(400, 300)
    page.mouse.down()
    page.mouse.move(450, 300)
    page.mouse.up()
    assert page.locator("#diagram .s5").bounding_box()["x"] == pytest.approx(
        zoomed["x"] + 50, abs=1
    )
    page.click("#find")
    found, frame = (page.locator(part).bounding_box() for part in ("#diagram .s5", "#diagram"))
    assert found["x"] + found["width"] / 2 == pytest.approx(frame["x"] + frame["width"] / 2, abs=2)


def test_a_step_is_one_frame_and_a_tree_shows_its_nodes(page, brain):
    page.goto(inspector.watch(brain, controls=True).url)
    page.click("#pause")
    play_until(page, brain, lambda: page.inner_text("#status") == "Paused")
    page.fill("#event", Signal.HUNT.name)
    page.click("#send")
    play_until(page, brain, lambda: brain.is_in(Brain.Hunt), dt=0.25)
    page.click("#step")
    play_until(page, brain, lambda: page.locator("#diagram .running").count(), dt=0.25)
    assert brain.elapsed == 0.25
    rows = page.locator(".tree-row").evaluate_all("rows => rows.map(row => row.dataset.status)")
    assert rows == ["running", "failure", "failure", "", "running"]
    expect(page.locator("#diagram .failure")).to_have_count(2)


def test_names_and_values_are_text_and_a_dropped_connection_is_mended(page):
    markup = "<img src=x onerror=alert(1)>"
    brain = outline(f'Idle\n"{markup}" (word: str)\n-> "{markup}" on "{markup}"')()
    url = inspector.watch(brain, markup, controls=True).url
    brain.send(markup, markup)
    page.add_init_script(
        "WebSocket = class extends WebSocket { constructor(to) { super(to); window.last = this } }"
    )
    page.goto(url)
    play_until(page, brain, lambda: page.locator("dd").count())
    for part in (".machine b", "#diagram .node.active", ".target", ".arguments", "dd", "#state"):
        expect(page.locator(part).first).to_contain_text(markup)
    expect(page.locator("img[src=x]")).to_have_count(0)

    page.evaluate("last.close()")
    brain.go("Idle")
    expect(lit(page)).to_have_text(["Idle"])
    expect(page.locator(".change")).to_have_count(4)
