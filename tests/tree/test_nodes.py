"""Each kind of node, on a runner."""

import random
from types import SimpleNamespace

import pytest

from moveset import DefinitionError, Machine, RequestError, State, until, wait
from moveset.tree import (
    Action,
    Best,
    Condition,
    Cooldown,
    Go,
    Invert,
    Node,
    Parallel,
    Random,
    Repeat,
    Retry,
    Runner,
    Selector,
    Sequence,
    Status,
    Submachine,
    TimeLimit,
    Wait,
)

FRAME = 1 / 60


def owner(**attributes):
    return SimpleNamespace(log=[], **attributes)


def job(name, ticks=10**6, result=None):
    def act(owner):
        owner.log.append(f"start {name}")
        try:
            for _ in range(ticks):
                yield
            return result
        finally:
            owner.log.append(f"end {name}")

    return Action(act)


def statuses(runner, count, dt=FRAME):
    return "".join(runner.update(dt).name[0] for _ in range(count))


@pytest.mark.parametrize(
    ("result", "status"),
    [(None, "S"), (True, "S"), (3, "S"), (False, "F"), (0, "F")]
    + [(status, status.name[0]) for status in Status],
)
def test_an_actions_result_is_its_status(result, status):
    assert statuses(Runner(Action(lambda _: result)), 1) == status


def test_a_higher_branch_ends_the_running_action_before_it_starts_its_own():
    wolf = owner(hurt=False)
    inner = Selector(Sequence(Condition("hurt"), job("flee")), Condition("False"))
    runner = Runner(Selector(inner, job("roam")), wolf)
    statuses(runner, 3)
    wolf.hurt = True
    statuses(runner, 2)
    assert wolf.log == ["start roam", "end roam", "start flee"]


def test_a_selector_that_is_not_reactive_stays_with_its_branch():
    wolf = owner(hurt=False)
    runner = Runner(Selector(Condition("hurt"), job("roam", 2, False), reactive=False), wolf)
    assert statuses(runner, 1) == "R"
    wolf.hurt = True
    assert statuses(runner, 3) == "RFS"


@pytest.mark.parametrize(("reactive", "expected"), [(False, "R"), (True, "F")])
def test_only_a_reactive_sequence_tests_its_condition_again(reactive, expected):
    wolf = owner(sees=True)
    runner = Runner(Sequence(Condition("sees"), job("chase"), reactive=reactive), wolf)
    statuses(runner, 1)
    wolf.sees = False
    assert statuses(runner, 1) == expected
    assert wolf.log == ["start chase", "end chase"][: 1 + reactive]


def test_a_parallel_aborts_the_rest_once_it_has_what_it_needs():
    wolf = owner()
    runner = Runner(Parallel(job("a", 0, False), job("b", 2), job("c"), need=1), wolf)
    assert statuses(runner, 3) == "RRS"
    assert wolf.log == ["start a", "end a", "start b", "start c", "end b", "end c"]


def test_a_parallel_fails_once_its_need_is_out_of_reach():
    assert statuses(Runner(Parallel(job("a", 1, False), job("b")), owner()), 2) == "RF"


def test_invert_repeat_and_retry():
    assert statuses(Runner(Invert(job("a", 1)), owner()), 2) == "RF"
    assert statuses(Runner(Repeat(Condition("True"), times=3)), 6) == "RRSRRS"
    assert statuses(Runner(Repeat(Condition("False"))), 1) == "F"
    assert statuses(Runner(Retry(Condition("False"), times=2)), 2) == "RF"
    assert statuses(Runner(Retry(Condition("elapsed >= 0.05"))), 3) == "RRS"


def waits_in_a_generator(_):
    yield wait(0.2)
    yield wait(0.3)


@pytest.mark.parametrize(
    "half_second",
    [
        Wait(0.5),
        Sequence(Wait(0.125), Wait(0.375)),
        Action(waits_in_a_generator),
        Invert(TimeLimit(0.5, Wait(9))),
        Parallel(Wait(0.1), Wait(0.5)),
    ],
    ids=repr,
)
def test_half_a_second_is_thirty_frames_every_time(half_second):
    ends = []
    runner = Runner(Repeat(Sequence(half_second, Action(lambda _: ends.append(frame)))))
    for frame in range(1, 3001):  # noqa: B007
        runner.update(FRAME)
    assert ends == list(range(30, 3001, 30))


def test_time_spent_repeating_instant_nodes_is_not_carried_into_a_wait():
    wolf = owner(sees=False)
    runner = Runner(Retry(Sequence(Condition("sees"), Wait(0.5))), wolf)
    statuses(runner, 100)
    wolf.sees = True
    assert statuses(runner, 30) == "R" * 29 + "S"


def test_a_long_frame_passes_through_every_wait():
    assert statuses(Runner(Sequence(Wait(1), Action(waits_in_a_generator), Wait(1))), 1, 2.5) == "S"


def test_a_generator_can_wait_until_something_holds():
    def act(_):
        yield until(lambda wolf: wolf.sees)

    wolf = owner(sees=False)
    runner = Runner(Action(act), wolf)
    assert statuses(runner, 3) == "RRR"
    wolf.sees = True
    assert statuses(runner, 1) == "S"


def test_a_time_limit_aborts_its_child():
    wolf = owner()
    assert statuses(Runner(TimeLimit(0.75, job("a")), wolf), 3, 0.25) == "RRF"
    assert wolf.log == ["start a", "end a"]


def test_a_cooldown_starts_when_its_child_succeeds():
    assert statuses(Runner(Cooldown(0.75, job("a", 1)), owner()), 6, 0.25) == "RSFFRS"
    assert statuses(Runner(Cooldown(9, job("a", 1, False)), owner()), 4) == "RFRF"


def test_a_random_choice_follows_its_weights_and_the_owners_generator():
    tree = Random(
        (3, Condition("True")), (1, Condition("False")), (0, Wait(9)), using=lambda o: o.rng
    )
    first, second = (statuses(Runner(tree, owner(rng=random.Random(1))), 2000) for _ in range(2))
    assert first == second
    assert "R" not in first
    assert 1400 < first.count("S") < 1600


@pytest.mark.parametrize("reactive", [False, True])
def test_best_runs_the_highest_score(reactive):
    wolf = owner(hunger=1, fear=2)
    tree = Best(("hunger", job("eat")), (lambda o: o.fear, job("hide")), reactive=reactive)
    runner = Runner(tree, wolf)
    statuses(runner, 1)
    wolf.hunger = 5
    statuses(runner, 1)
    assert wolf.log == ["start hide", "end hide", "start eat"][: 3 if reactive else 1]


class Leap(Machine):
    class Air(State):
        def exit(self):
            self.owner.log.append("lands")

    class Landed(State, final=True): ...

    class Fell(State, final=True): ...

    @classmethod
    def rules(cls, at):
        at(cls.Air).when("pit").go(cls.Fell)
        at(cls.Air).after(0.5).go(cls.Landed)


def test_a_machine_runs_as_a_node():
    node = Submachine(Leap, failure=Leap.Fell)
    assert statuses(Runner(node, owner(pit=False)), 30) == "R" * 29 + "S"
    assert statuses(Runner(node, owner(pit=True)), 1) == "F"
    runner = Runner(node, wolf := owner(pit=False))
    statuses(runner, 2)
    runner.stop()
    assert wolf.log == ["lands"]


def test_an_exception_ends_every_started_node_once():
    wolf = owner()
    runner = Runner(Parallel(job("a"), job("b"), Action(lambda _: 1 / 0), job("c")), wolf)
    with pytest.raises(ZeroDivisionError):
        runner.update(FRAME)
    runner.stop()
    assert wolf.log == ["start a", "start b", "end b", "end a"]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Sequence(), "needs at least one child"),
        (lambda: Selector(print), "Wrap a function in Action"),
        (lambda: Action(lambda: None), "takes the owner"),
        (lambda: Action("flee"), "takes the owner"),
        (lambda: Condition("__import__('os')"), "cannot be used"),
        (lambda: Wait(-1), "zero or more"),
        (lambda: Cooldown(Wait(1), 2), "number of seconds"),
        (lambda: Repeat(Wait(1), times=0), "1 or more"),
        (lambda: Parallel(Wait(1), need=2), "from 1 to 1"),
        (lambda: Random(Wait(1), using=id), "pairs of"),
        (lambda: Random((0, Wait(1)), using=id), "not all zero"),
        (lambda: Submachine(Leap()), "subclass of Machine"),
        (lambda: Runner(Go("Idle")), "without a machine"),
    ],
)
def test_a_wrong_definition_is_refused_with_its_line(make, words):
    with pytest.raises(DefinitionError, match=rf"(?s)test_nodes.py:\d+: .*{words}"):
        make()


def test_an_action_that_yields_something_else_is_refused():
    def act(_):
        yield 0.5

    with pytest.raises(RequestError, match=r"yielded 0\.5"):
        Runner(Action(act)).update(FRAME)


@pytest.mark.parametrize("status", [Status.SUCCESS, Status.FAILURE])
def test_a_condition_may_return_a_status(status):
    assert Runner(Condition(lambda owner: status)).update(0) is status


def test_a_node_of_no_kind_is_pointed_to_action():
    with pytest.raises(DefinitionError, match="give a function to Action"):
        Runner(Node("mine"))
