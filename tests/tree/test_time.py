"""What depends only on time gives the same result at every frame rate."""

from random import Random
from types import SimpleNamespace

import pytest

from moveset import Machine, State, outline, wait
from moveset.tree import (
    Action,
    Cooldown,
    Fail,
    Go,
    Invert,
    Parallel,
    Repeat,
    Retry,
    Runner,
    Selector,
    Sequence,
    Status,
    Submachine,
    Succeed,
    TimeLimit,
    Until,
    Wait,
)

RATES = (240, 60, 24, 10, 1)


def in_a_state(root, owner):
    class Brain(Machine):
        class Think(State):
            tree = root

    return Brain(owner)


anywhere = pytest.mark.parametrize("host", [in_a_state, Runner])
at_any_rate = pytest.mark.parametrize("fps", RATES)


def says(word):
    return Action(lambda owner: owner.log.append(word))


def move(owner, dt):
    owner.moved += dt
    return Status.RUNNING


def play(host, root, fps, seconds=1):
    """The owner, after one run of `root`."""
    owner = SimpleNamespace(log=[], moved=0.0)
    runs = host(Sequence(Succeed(root), Wait(1000)), owner)
    for _ in range(seconds * fps):
        runs.update(1 / fps)
    return owner


@anywhere
@at_any_rate
def test_the_loser_of_a_race_does_not_act(host, fps):
    slow, quick = Sequence(Wait(0.523), says("slow")), Sequence(Wait(0.521), says("quick"))
    assert play(host, Parallel(slow, quick, need=1), fps).log == ["quick"]
    assert play(host, Parallel(slow, quick), fps).log == ["quick", "slow"]


@anywhere
@at_any_rate
@pytest.mark.parametrize(("work", "log"), [(0.521, ["done"]), (0.522, ["done"]), (0.523, [])])
def test_a_time_limit_fails_only_a_child_that_is_late(host, fps, work, log):
    assert play(host, Sequence(TimeLimit(0.522, Wait(work)), says("done")), fps).log == log


@anywhere
@at_any_rate
@pytest.mark.parametrize(
    "loop",
    [
        Repeat(Sequence(Wait(0.04), says(1))),
        Retry(Fail(Sequence(Wait(0.04), says(1)))),
        Sequence(Wait(0.04), Repeat(Succeed(Cooldown(0.04, says(1))))),
        Repeat(Sequence(Submachine(outline("A\n  -> B after 0.04\nB (final)")), says(1))),
    ],
    ids=["Repeat", "Retry", "Cooldown", "Submachine"],
)
def test_short_laps_keep_up_with_the_clock(host, fps, loop):
    assert len(play(host, loop, fps, seconds=2).log) == 50


@anywhere
@at_any_rate
def test_a_loop_starts_no_lap_at_the_moment_that_its_parent_ends(host, fps):
    gun = Repeat(Sequence(says("bang"), Wait(0.125)))
    for root in TimeLimit(0.5, gun), Parallel(gun, Wait(0.5), need=1):
        assert len(play(host, root, fps).log) == 4


@anywhere
@at_any_rate
@pytest.mark.parametrize(
    "dash", [TimeLimit(0.07, Action(move)), Parallel(Action(move), Wait(0.07), need=1)], ids=repr
)
@pytest.mark.parametrize("delay", [0, 0.5, 0.51])
def test_an_action_gets_exactly_the_time_for_which_it_runs(host, fps, dash, delay):
    assert play(host, Sequence(Wait(delay), dash), fps).moved == pytest.approx(0.07, abs=1e-6)


@anywhere
def test_what_runs_by_the_frame_runs_once_beside_any_number_of_waits(host):
    def generator(owner):
        while True:
            owner.log.append("generator")
            yield

    def action(owner):
        owner.log.append("action")
        return Status.RUNNING

    root = Parallel(Repeat(Wait(0.03)), Action(generator), Action(action), Repeat(says("lap")))
    assert play(host, root, 10).log == ["generator", "action", "lap"] * 10


@pytest.mark.parametrize("fps", [60, 10])
def test_each_lap_of_a_runner_is_as_long_as_the_first(fps):
    runner = Runner(Wait(0.5))
    ends = [frame for frame in range(1, 2 * fps + 1) if runner.update(1 / fps) is Status.SUCCESS]
    assert ends == [lap * fps // 2 for lap in (1, 2, 3, 4)]


@pytest.mark.parametrize("lap", [Sequence(says(1), Wait(0.04)), Cooldown(0.04, says(1))], ids=repr)
def test_a_runner_makes_up_for_laps_that_are_shorter_than_a_frame(lap):
    runner = Runner(lap, owner := SimpleNamespace(log=[]))
    runner.update(0)
    for _ in range(100):
        runner.update(0.1)
    runner.update(0)
    assert len(owner.log) == 251


def test_a_runner_that_was_stopped_starts_from_the_present():
    runner = Runner(Wait(0.5))
    runner.update(0.9)
    runner.stop()
    assert [runner.update(0.25), runner.update(0.25)] == [Status.RUNNING, Status.SUCCESS]


@at_any_rate
def test_a_go_takes_place_at_the_end_of_the_wait_before_it(fps):
    class Brain(Machine):
        class Think(State):
            tree = Parallel(Sequence(Wait(0.523), says("late")), Sequence(Wait(0.521), Go("Act")))

        class Act(State): ...

    brain = Brain(SimpleNamespace(log=[]))
    for _ in range(fps):
        brain.update(1 / fps)
    assert (brain["Act"].elapsed, brain.owner.log) == (pytest.approx(0.479), [])


@anywhere
@at_any_rate
def test_a_cooldown_in_the_first_tick_counts_from_the_start(host, fps):
    shots = Repeat(Succeed(Cooldown(0.3, says("shot"))))
    root = Parallel(shots, Sequence(Wait(0.301), says("bell")))
    assert play(host, root, fps).log == ["shot", "shot", "bell", "shot", "shot"]


@anywhere
@at_any_rate
def test_a_nested_machine_ends_when_its_own_tree_does(host, fps):
    class Blink(Machine):
        class Shut(State):
            tree = Sequence(Wait(0.003), Go("Open"))

        class Open(State, final=True): ...

    laps = Repeat(Sequence(Submachine(Blink), Wait(0.096), says("blink")))
    assert play(host, laps, fps).log == ["blink"] * 10


@anywhere
@pytest.mark.parametrize("fps", [60, 10, 1])
def test_a_nested_machine_that_ends_at_once_is_repeated_once_a_frame(host, fps):
    class Glance(Machine):
        class Look(State):
            tree = says("look")

        class Done(State, final=True): ...

        @classmethod
        def rules(cls, at):
            at(cls.Look).after(0.45).go(cls.Done)
            at(cls.Look).on_finish().go(cls.Done)

    def at_most(owner):
        assert len(owner.log) <= fps

    laps = Repeat(Sequence(Submachine(Glance), Action(at_most)))
    assert len(play(host, laps, fps).log) == fps


@pytest.mark.parametrize(("rate", "frames"), [(60, 6), (30, 12)])
@pytest.mark.parametrize("time", ["6 frames", "stun frames", "(stun + 6) / 2 frames"])
def test_a_time_may_be_written_in_the_machines_frames(rate, frames, time):
    root, owner = Sequence(Wait(time), Go("Done")), SimpleNamespace(stun=6)

    class Brain(Machine, fps=rate):
        class Think(State):
            tree = root

        class Done(State): ...

    brain, runner = Brain(owner), Runner(Wait(time), owner)
    assert [runner.update(1 / 60) for _ in range(6)][-2:] == [Status.RUNNING, Status.SUCCESS]
    for _ in range(frames):
        assert not brain.is_in("Done")
        brain.update(1 / 60)
    assert brain.is_in("Done") and f"Wait {time}" in str(root)


def timed_tree(rng, depth=0):
    """Every leaf takes time, so nothing in it runs by the frame."""
    seconds, word = rng.choice([0.03, 0.05, 0.1, 0.125, 0.31]), rng.randrange(1000)

    def script(owner):
        try:
            yield wait(seconds)
            yield wait(0.02)
        finally:
            owner.log.append(word)

    def child():
        return timed_tree(rng, depth + 1)

    leaves = [lambda: Sequence(Wait(seconds), says(word)), lambda: Action(script)]
    parents = [
        lambda: Sequence(child(), child()),
        lambda: Selector(child(), child(), reactive=False),
        lambda: Parallel(child(), child(), need=rng.choice([1, 2])),
        lambda: Invert(child()),
        lambda: Repeat(child(), times=rng.choice([None, 3])),
        lambda: Retry(child(), times=2),
        lambda: TimeLimit(2 * seconds, child()),
        lambda: Selector(Cooldown(3 * seconds, Succeed(child())), rng.choice(leaves)()),
    ]
    return rng.choice(leaves if depth > 3 or rng.random() < depth / 5 else parents)()


@anywhere
@pytest.mark.parametrize("count", [20, pytest.param(60, marks=pytest.mark.slow)])
def test_a_random_tree_of_waits_does_the_same_at_every_rate(host, count):
    steps = 0
    for seed in range(count):
        root = Repeat(Succeed(timed_tree(Random(seed))))
        logs = [list(play(host, root, fps, seconds=2).log) for fps in (144, 60, 7, 1)]
        assert logs[1:] == logs[:1] * 3, seed
        steps += len(logs[0])
    assert steps > 500 * count / 60


def step(owner, dt):
    owner.moved += dt


class Mover(Machine):
    class Move(State):
        def update(self, dt):
            self.owner.moved += dt


MOVERS = [Action(move), Submachine(Mover), Repeat(Action(step))]
any_mover = pytest.mark.parametrize("mover", MOVERS, ids=repr)


@anywhere
@at_any_rate
@any_mover
def test_a_running_leaf_has_all_its_time_before_a_cooldown_ends_it(host, fps, mover):
    root = Repeat(Selector(Cooldown(0.41, Wait(0.1)), mover))
    assert play(host, root, fps, seconds=3).moved == pytest.approx(2.4, abs=1e-5)


@anywhere
@pytest.mark.parametrize("fps", RATES[:-1])
@pytest.mark.parametrize("mover", [Action(move), Repeat(Action(step))], ids=repr)
def test_a_cooldown_that_ends_nothing_takes_no_time_from_an_action(host, fps, mover):
    root = Sequence(Succeed(Cooldown(0.17, says("shot"))), mover, reactive=True)
    assert play(host, root, fps).moved == pytest.approx(1, abs=1e-5)


def pause(owner):
    yield wait(0.03)


@anywhere
@at_any_rate
@any_mover
@pytest.mark.parametrize("start", [Wait(0), Wait(0.11), Until(lambda owner: owner.log)], ids=repr)
@pytest.mark.parametrize(
    "rival",
    [
        Sequence(Wait(0.01), Wait(0.02)),
        Succeed(TimeLimit(0.03, Wait(1))),
        Action(lambda owner: pause(owner)),
        Submachine(outline("A\n  -> B after 0.03\nB (final)")),
    ],
    ids=repr,
)
def test_a_leaf_gets_no_time_past_a_later_branch_that_ends_it(host, fps, mover, start, rival):
    race = Sequence(start, Parallel(mover, rival, need=1))
    root = Parallel(race, Sequence(Wait(0.2), says("go")))
    assert play(host, root, fps, seconds=2).moved == pytest.approx(0.03, abs=1e-6)


@anywhere
@at_any_rate
@any_mover
def test_a_leaf_that_starts_as_its_parent_ends_gets_no_time(host, fps, mover):
    late = Sequence(Wait(0.11), mover)
    for root in TimeLimit(0.11, late), Parallel(late, Wait(0.11), need=1):
        assert play(host, root, fps).moved == pytest.approx(0, abs=1e-6)


@anywhere
@at_any_rate
@pytest.mark.parametrize("seconds", [0, 0.11, 0.5])
def test_an_action_that_starts_as_its_parent_ends_is_still_called(host, fps, seconds):
    late = Sequence(Wait(seconds), Action(lambda owner, dt: owner.log.append(dt)))
    limit = TimeLimit(seconds, late)
    for root in limit, Parallel(limit, Wait(0)), Parallel(late, Wait(seconds), need=1):
        log = play(host, Sequence(root, says("done")), fps).log
        assert log[1:] == ["done"]
        assert log[0] == 0 or not seconds


@anywhere
@at_any_rate
def test_an_earlier_step_of_a_reactive_sequence_gets_no_time_past_its_end(host, fps):
    root = Sequence(Action(step), Wait(1.53), reactive=True)
    assert play(host, root, fps, seconds=2).moved == pytest.approx(1.53, abs=1e-6)


@anywhere
@pytest.mark.parametrize("need", [1, 2])
def test_a_parallel_calls_an_action_with_dt_last_but_in_the_same_tick(host, need):
    noted = Action(lambda owner, dt: owner.log.append(dt))
    first = Sequence(says("first"), Parallel(noted), reactive=True)
    root = Repeat(Parallel(first, says("second"), need=need))
    for tree in root, Parallel(root):
        assert play(host, tree, 2).log == ["first", "second", 0.5] * 2


@at_any_rate
def test_a_request_in_the_first_tick_takes_place_when_a_when_rule_would(fps):
    class ByTree(Machine):
        class Think(State):
            tree = Go("Act")

        class Act(State): ...

    machines = ByTree(), outline("Think\n  -> Act when True\nAct")()
    for machine in machines * fps:
        machine.update(1 / fps)
    assert [machine["Act"].elapsed for machine in machines] == pytest.approx([1 - 1 / fps] * 2)


def moving_tree(rng, depth=0):
    """Every mover runs until a limit, a wait or a cooldown ends it."""
    seconds = rng.choice([0.031, 0.05, 0.1, 0.1, 0.25, 0.313])
    mover = rng.choice(MOVERS)

    def child():
        return Succeed(moving_tree(rng, depth + 1))

    def script(owner):
        yield wait(seconds)

    if depth > 2 or rng.random() < depth / 4:
        timer = Submachine(outline(f"A\n  -> B after {seconds}\nB (final)"))
        return rng.choice([Wait(seconds), Action(script), timer, TimeLimit(seconds, mover)])
    parents = [
        lambda: Parallel(*rng.sample([mover, child()], 2), need=1),
        lambda: Parallel(child(), child(), need=1),
        lambda: Sequence(child(), child()),
        lambda: Parallel(child(), child()),
        lambda: Repeat(child(), times=2),
        lambda: TimeLimit(2 * seconds, child()),
        lambda: TimeLimit(5 * seconds, Repeat(Selector(Cooldown(seconds, child()), mover))),
    ]
    return rng.choice(parents)()


@anywhere
def test_a_random_tree_of_movers_goes_as_far_at_every_rate(host):
    total = 0
    for seed in [*range(30), 128]:  # In the last, a nested timer ties with a cooldown.
        root = Repeat(Succeed(moving_tree(Random(seed))))
        moved = [play(host, root, fps, seconds=2).moved for fps in (60, 7, 1)]
        assert moved == pytest.approx(moved[:1] * 3, abs=1e-4), seed
        total += moved[0]
    assert total > 25


def interrupted(root, rules):
    class Brain(Machine):
        class Moving(State):
            def script(self):
                self.send("stop", delay=0.23)
                yield wait(0.37)
                self.send("halt")

            class Dash(State):
                tree = root

        class Idle(State): ...

        @classmethod
        def rules(cls, at):
            rules(at)

    return Brain(SimpleNamespace(moved=0.0))


@at_any_rate
@any_mover
@pytest.mark.parametrize(
    ("rules", "seconds"),
    [
        (lambda at: at("Dash").after(0.11).go("Idle"), 0.11),
        (lambda at: at("Moving").after(0.11).when("True").go("Idle"), 0.11),
        (lambda at: at("Dash").after(0.11).when("False").go("Idle"), 3),
        (lambda at: at("Dash").every(0.11).go("Idle"), 0.11),
        (lambda at: at("Dash").on("stop").go("Idle"), 0.23),
        (lambda at: at("Dash").on("halt").go("Idle"), 0.37),
        (lambda at: [at("Dash").every(0.7).push("Idle"), at("Idle").after(0.31).pop()], 2.1),
    ],
)
def test_a_leaf_has_the_time_of_its_state_whatever_ends_or_pauses_that(fps, mover, rules, seconds):
    brain = interrupted(mover, rules)
    for frame in range(3 * fps):
        brain.update(1 / fps)
        if frame >= fps / 2:  # The script has ended.
            brain.restore(brain.snapshot())
    assert brain.owner.moved == pytest.approx(seconds, abs=1e-5)


@at_any_rate
@pytest.mark.parametrize("source", ["Dash", "Moving"])
@pytest.mark.parametrize("seconds", [0.07, 0.5])
def test_an_action_gets_all_the_time_of_a_state_that_a_timer_ends(fps, source, seconds):
    class Brain(Machine):
        class Moving(State):
            class Dash(State):
                tree = Action(move)

        class Idle(State): ...

        @classmethod
        def rules(cls, at):
            at(source).after(seconds).go("Idle")

    brain = Brain(SimpleNamespace(moved=0.0))
    for _ in range(fps):
        brain.update(1 / fps)
    assert brain.owner.moved == pytest.approx(seconds, abs=1e-9 * fps + 1e-7)
