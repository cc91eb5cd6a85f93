import pytest

from tests.core.tracing import asks, names

SHAPE = "Idle Move{Walk Fly{Up Down Hover} Stun}"


def away_and_back(brain, log, target="Move"):
    brain.go("Idle")
    log.take()
    brain.go(target)
    return log.take().removeprefix("exit Idle, ")


@pytest.mark.parametrize(
    ("history", "entries"),
    [
        (None, "enter Move, enter Walk"),
        ("shallow", "enter Move, enter Fly, enter Up"),
        ("deep", "enter Move, enter Fly, enter Down"),
    ],
)
def test_history_returns_to_where_the_state_was_left(play, history, entries):
    brain, log = play(SHAPE, Move={"history": history})
    assert away_and_back(brain, log) == "enter Move, enter Walk"
    brain.go("Down")
    assert away_and_back(brain, log) == entries


def test_an_explicit_target_beats_history(play):
    brain, log = play(SHAPE, Move={"history": "deep"})
    brain.go("Down")
    assert away_and_back(brain, log, "Walk") == "enter Move, enter Walk"


@pytest.mark.parametrize("chooser", ["Move", "Fly"])
def test_a_parents_choice_beats_history_at_any_level(play, chooser):
    brain, log = play(SHAPE, Move={"history": "deep"})
    brain.go("Down")
    log.during(f"enter {chooser}", asks("go", "Hover"))
    assert away_and_back(brain, log) == "enter Move, enter Fly, enter Hover"


def test_history_remembers_the_paused_state_and_not_its_interrupter(play):
    brain, log = play(SHAPE, Move={"history": "deep"})
    brain.go("Down")
    brain.push("Stun")
    assert away_and_back(brain, log) == "enter Move, enter Fly, enter Down"


def test_deep_history_restores_every_region(play):
    shape = "Idle Move{Body{Legs{Stand Run} Arms{Rest Aim}}}"
    brain, log = play(shape, Move={"history": "deep"}, Body={"parallel": True})
    brain.go("Run")
    brain.go("Aim")
    away_and_back(brain, log)
    assert names(brain.leaves) == "Run Aim"
