import pytest

from moveset import Machine, RequestError, State
from tests.core.tracing import refused


class Brain(Machine[list]):
    class Idle(State[list]):
        def exit(self):
            self.owner.append("exit Idle")

    class Attack(State[list], history="shallow"):
        def enter(self, skill, power=1):
            self.owner.append(("Attack", skill, power))

        class WindUp(State[list]):
            def enter(self, power=0):
                self.owner.append(("WindUp", power))

        class Strike(State[list]):
            def enter(self, reach, *, twice=False):
                self.owner.append(("Strike", reach, twice))

    class Cast(State[list]):
        class Aim(State[list]):
            def enter(self, spell):
                self.owner.append(("Aim", spell))

    class Talk(State[list]):
        def enter(self, line="hello"):
            self.owner.append(("Talk", line))

        class Speak(State[list]):
            def enter(self, *args, **kwargs):
                self.owner.append(("Speak", args, kwargs))

        class Listen(State[list]):
            def enter(self, patience):
                self.owner.append(("Listen", patience))

    class Aim(State[list]):
        def enter(self, target, self_=None):
            self.owner.append(("Aim", target))


@pytest.fixture
def brain():
    brain = Brain([])
    brain.start()
    return brain


def test_a_descendant_gets_the_parameters_named_as_the_targets(brain):
    brain.go(Brain.Attack, "slash", 3)
    assert brain.owner == ["exit Idle", ("Attack", "slash", 3), ("WindUp", 3)]


def test_keywords_reach_descendants_too(brain):
    brain.go(Brain.Attack, power=3, skill="slash")
    assert brain.owner[1:] == [("Attack", "slash", 3), ("WindUp", 3)]


def test_a_descendant_keeps_its_own_default(brain):
    brain.go(Brain.Attack, "slash")
    assert brain.owner[1:] == [("Attack", "slash", 1), ("WindUp", 0)]


def test_a_descendant_with_star_args_gets_them_all(brain):
    brain.go(Brain.Talk, "bye")
    assert brain.owner[1:] == [("Talk", "bye"), ("Speak", ("bye",), {})]


def test_ancestors_get_none(brain):
    brain.go(Brain.Talk.Listen, 9)
    assert brain.owner[1:] == [("Talk", "hello"), ("Listen", 9)]


def test_a_parent_with_no_enter_passes_them_on(brain):
    brain.go(Brain.Cast, "fire")
    assert brain.owner[1:] == [("Aim", "fire")]


def test_a_keyword_may_be_called_target(brain):
    brain.go(Brain.Aim, target="orc")
    assert brain.owner[1:] == [("Aim", "orc")]


ATTACK = "\nIt takes enter(skill, power=1)."


@pytest.mark.parametrize("verb", ["go", "force", "push"])
@pytest.mark.parametrize(
    ("target", "args", "kwargs", "problem"),
    [
        ("Attack", (), {}, "missing a required argument: 'skill'." + ATTACK),
        ("Attack", (1, 2, 3), {}, "too many positional arguments." + ATTACK),
        ("Attack", (1,), {"pow": 2}, "got an unexpected keyword argument 'pow'." + ATTACK),
        ("Attack.Strike", (1,), {}, "missing a required argument: 'skill'." + ATTACK),
    ],
)
def test_arguments_that_do_not_fit_raise_before_any_exit(
    brain, verb, target, args, kwargs, problem
):
    with refused(RequestError, f"Brain.Attack cannot be entered: {problem}", "getattr(brain"):
        getattr(brain, verb)(target, *args, **kwargs)
    assert (brain.owner, str(brain)) == ([], "Idle")


def test_the_default_child_of_a_parent_with_no_enter_is_checked_too(brain):
    problem = "missing a required argument: 'spell'.\nIt takes enter(spell)."
    with refused(RequestError, f"Brain.Cast.Aim cannot be entered: {problem}"):
        brain.go(Brain.Cast)
    assert brain.owner == []


def test_a_leaf_with_no_enter_takes_no_arguments(brain):
    problem = "too many positional arguments.\nIt takes no arguments."
    with refused(RequestError, f"Brain.Idle cannot be entered: {problem}"):
        brain.force(Brain.Idle, 1)


def test_a_request_that_must_wait_is_checked_where_it_is_made():
    class Hasty(Brain):
        class Idle(State):
            def enter(self):
                self.go(Brain.Attack)

    problem = "Hasty.Attack cannot be entered: missing a required argument: 'skill'." + ATTACK
    with refused(RequestError, problem, "self.go(Brain.Attack)"):
        Hasty([]).start()


def test_revert_reuses_the_last_arguments_unless_given_others(brain):
    brain.go(Brain.Aim, "orc")
    for args in [(), ("elf",)]:
        brain.go(Brain.Idle)
        brain.revert(*args)
    assert brain.owner[1::2] == [("Aim", "orc"), ("Aim", "orc"), ("Aim", "elf")]


def test_revert_reuses_nothing_where_none_is_required(brain):
    brain.go(Brain.Talk, "bye")
    brain.go(Brain.Idle)
    brain.revert()
    assert brain.owner[-2:] == [("Talk", "hello"), ("Speak", (), {})]


def test_history_reuses_the_last_arguments(brain):
    brain.go(Brain.Attack, "slash")
    brain.go(Brain.Attack.Strike, 2, twice=True)
    brain.go(Brain.Idle)
    brain.go(Brain.Attack, "kick")
    assert brain.owner[-2:] == [("Attack", "kick", 1), ("Strike", 2, True)]
