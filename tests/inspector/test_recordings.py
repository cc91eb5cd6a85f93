import json
from pathlib import Path

import pytest

from moveset import LoadError, inspector
from moveset.inspector import recording


@pytest.fixture
def path(brain, tmp_path):
    inspector.watch(brain, "Ögre")
    brain.send("stun", 1.5)
    inspector.save(tmp_path / "bug.json")
    return tmp_path / "bug.json"


def test_a_recording_reads_back_whole(path):
    (machine,) = recording.read(path)
    assert (machine.name, machine.leaves(), machine.events) == ("Ögre", "Stunned", None)
    assert recording.dump([machine]) == path.read_text("utf-8")


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["version"], 2, "has version 2, and only 1 can be read"),
        (["format"], "other", "This is not a recording"),
        (["machines"], None, "damaged at machines."),
        (["machines", 0, "changes"], [], "has no states or no changes"),
        (["machines", 0, "changes", 1, "time"], "soon", "damaged at machines[0].changes[1].time"),
        (["machines", 0, "changes", 1, "time"], float("nan"), "changes[1].time"),
        (["machines", 0, "changes", 1, "active"], [99], "has no state 99"),
        (["machines", 0, "changes", 1, "link"], -1, "takes no known link"),
        (["machines", 0, "figure", "boxes", 2, "parent"], 2, "boxes[2].parent"),
    ],
)
def test_damage_is_named(path, keys, value, message):
    holder = data = json.loads(path.read_text("utf-8"))
    for key in keys[:-1]:
        holder = holder[key]
    holder[keys[-1]] = value
    path.write_text(json.dumps(data), "utf-8")
    with pytest.raises(LoadError) as error:
        recording.read(path)
    assert message in str(error.value)


def test_a_recording_is_never_too_large_to_read(path, monkeypatch):
    monkeypatch.setattr(recording, "MAX_FILE_BYTES", path.stat().st_size)
    inspector.save(path)
    assert [entry.number for entry in recording.read(path)[0].changes] == [2, 3]


def test_a_file_that_was_cut_short_says_so(path):
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(LoadError, match=r"bug\.json:1: This is not a whole recording"):
        recording.read(path)


def test_a_chart_is_not_taken_for_a_recording_that_was_cut_short(tmp_path):
    (tmp_path / "ogre.states").write_text("Idle", encoding="utf-8")
    with pytest.raises(LoadError, match=r"not a recording.\nMake one with inspector\.save"):
        recording.read(tmp_path / "ogre.states")


def test_a_recording_of_version_1_opens_whole():
    """The file stays for ever, as it is."""
    (machine,) = recording.read(Path(__file__).with_name("version-1.json"))
    changes = json.loads(recording.dump([machine]))["machines"][0]["changes"]
    assert (machine.name, machine.leaves()) == ("Ögre", "Hunt")
    assert [(change["time"], change["cause"]) for change in changes[-4:]] == [
        (0.5, "on stun"),
        (2.0, "after seconds"),
        (4.0, "after 2"),
        (4.5, "on HUNT"),
    ]
