"""What users of each language see: names, types, and the cost of a frame."""

import json
import re
import sys
import warnings

import pytest

from moveset import load, outline
from moveset.authoring.programs import chart_of
from moveset.generate.rendering import render
from tests.generate import samples, toolchains
from tests.needs import case


def write(folder, lang, namespace="", **machines):
    for name, machine in machines.items():
        chart = chart_of(outline(machine) if isinstance(machine, str) else machine)
        for file in render(chart, lang, name, namespace):
            (folder / file.name).write_text(file.text, encoding="utf-8")


def test_a_script_for_the_hand_made_typescript_machine_works_unchanged(tmp_path):
    write(tmp_path, "typescript", ai=samples.NESTED, ogre=samples.OGRE, odd=samples.AWKWARD)
    toolchains.copy_programs(tmp_path, "hero.ts")
    toolchains.tsc(tmp_path, "--declaration", target="es2022")
    logs = '[(hero = require("./hero")).heroLog(), hero.ogreLog()]'
    hero, ogre = toolchains.node(tmp_path, logs)
    assert hero == [
        "enter Idle 1",
        "enter Run north,2",
        "Move: true false",
        "enter Walk ",
        "exit Move",
        "enter Idle ",
        "enter Walk ",
        "Move.Walk true",
        "exit Move",
        "stopped",
    ]
    assert ogre == [
        [0.5, 1, False, "Ow", 3],
        "TypeError: Alive.Stunned cannot be entered: it needs seconds.",
        30,
        "Alive.Idle",
    ]


def test_csharp_allocates_nothing_in_a_quiet_frame_and_counts_float_frames_exactly(tmp_path):
    write(tmp_path, "csharp", "Game.Enemies", ogre=samples.OGRE)
    toolchains.copy_programs(tmp_path, "Checks.cs", "UnityEngine.cs")
    toolchains.csc(tmp_path)
    assert toolchains.dotnet(tmp_path).splitlines() == [
        "idle: 0 bytes",
        "unheard: 0 bytes",
        "11 s at 50: 550",
        "11 s at 60: 660",
        "11 s at 144: 1584",
        "11 s at 165: 1815",
        "1000000 1 False Ow 3",
        "already there: 0 bytes",
        "Alive.Stunned cannot be entered: long does not suit seconds.",
        "Dead: 0 bytes",
        "Careless.OnEnterAliveIdle would never be called. "
        "Make it public void OnEnterAliveIdle(Object[]).",
        "a change allocates: True",
    ]


def test_csharp_uses_only_what_net_standard_has(tmp_path):
    """Hooks with default bodies are the one thing that needs 2.1, so here they lose them."""
    chart = chart_of(outline("(parallel)\nMind\n" + samples.OGRE.replace("\n", "\n  ") + "\nBody"))
    text = render(chart, "csharp", "Ogre").machine.text
    bare, hooks = re.subn(r"(void On\w+\(.*\)) \{ \}", r"\1;", text)
    assert hooks == 4 * (len(chart.nodes) - 1)
    (tmp_path / "Ogre.cs").write_text(bare, encoding="utf-8")
    toolchains.csc(tmp_path, "-target:library", references=[toolchains.net_standard()])


GAME = """
from ogre import OgreMachine, OgreOwner


class Ogre(OgreOwner):
    def __init__(self) -> None:
        self.hp, self.distance, self.angry, self.target = 1, 0, False, None

    def on_enter_alive_move(self, state: OgreMachine.Alive.Move, *args: object) -> None:
        state.set_run()


brain = OgreMachine(Ogre())
brain.update(0.1)
move = brain.state_alive.state_move
print(brain, move.is_run, move.is_pre_walk, brain.state_alive.is_pre_idle)
print(brain.state_alive.go_stunned(1.5, loud=True), brain)


def mistakes() -> None:
    brain.state_alive.go_stunned()  # wrong
    brain.state_alive.go_stunned("long")  # wrong
    brain.state_alive.state_move.go_fly()  # wrong
    OgreMachine(object())  # wrong
"""


@pytest.fixture
def game(tmp_path):
    with warnings.catch_warnings(action="ignore"):
        unity = load(case("unity/batman_player.controller"))
    write(tmp_path, "python", ogre=samples.OGRE, odd=samples.AWKWARD, unity=unity)
    (tmp_path / "game.py").write_text(GAME, encoding="utf-8")
    return tmp_path


def wrong_lines():
    return {("game.py", n) for n, line in enumerate(GAME.split("\n"), 1) if "# wrong" in line}


def test_a_python_owner_needs_only_the_hooks_that_it_uses(game):
    printed = toolchains.run(sys.executable, "game.py", cwd=game)
    assert printed.splitlines() == ["Alive.Move.Run True False True", "True Alive.Stunned"]
    stubs = "import ogre_script as a, odd_script as b; print(a.OgreScript().machine, b.OddScript)"
    printed = toolchains.run(sys.executable, "-c", stubs, cwd=game)
    assert printed == "not started <class 'odd_script.OddScript'>\n"


def test_mypy_passes_generated_python_and_finds_mistakes_in_its_use(game):
    report = toolchains.run(sys.executable, "-m", "mypy", "--strict", ".", cwd=game, allowed=1)
    errors = re.findall(r"^(\S+):(\d+): error", report, re.MULTILINE)
    assert {(file, int(line)) for file, line in errors} == wrong_lines(), report


def test_pyright_passes_generated_python_and_finds_mistakes_in_its_use(game):
    command = (sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable)
    report = toolchains.run(*command, cwd=game, allowed=1)
    found = json.loads(report[report.index("{") :])["generalDiagnostics"]
    errors = {(re.split(r"[\\/]", d["file"])[-1], d["range"]["start"]["line"] + 1) for d in found}
    assert errors == wrong_lines(), report
