import pytest

from moveset import Machine, RequestError, State, on
from tests.core.tracing import Log, Traced, names, says


class Monster(Machine):
    class Alive(Traced, history="shallow"):
        class Idle(Traced):
            @on("see")
            def see(self):
                self.go(Monster.Alive.Attack)

        class Attack(Traced):
            class Swing(Traced): ...

            class Recover(Traced): ...

    class Dead(Traced, final=True): ...

    @classmethod
    def rules(cls, at):
        at(Monster.Alive.Attack).on("miss").go(Monster.Alive.Attack.Recover)
        at(cls.Alive).on("slay").go(cls.Dead)


def after(cls, *events):
    brain = cls(Log())
    brain.start()
    brain.owner.take()
    for event in events:
        assert brain.send(event)
    return brain


class ByRepeating(Monster):
    class Alive(Monster.Alive):
        class Attack(Monster.Alive.Attack):
            enter = says("roar")


class AtTheTop(Monster):
    class Attack(Monster.Alive.Attack):
        enter = says("roar")


class TwiceOver(AtTheTop):
    class Attack(AtTheTop.Attack): ...


@pytest.mark.parametrize("cls", [ByRepeating, AtTheTop, TwiceOver])
def test_inherited_code_and_rules_reach_a_deep_replacement(cls):
    brain = after(cls, "see", "miss")
    assert brain.owner.take() == "exit Idle, roar, enter Swing, exit Swing, enter Recover"
    assert str(brain) == "Alive.Attack.Recover"
    assert brain.is_in(Monster.Alive.Attack)
    assert type(brain[Monster.Alive.Attack]) is not Monster.Alive.Attack


def test_a_replacement_keeps_its_position_and_by_subclassing_its_options():
    class Zombie(Monster):
        class Dead(Monster.Dead): ...

        class Alive(Monster.Alive): ...

    brain = after(Zombie, "see", "slay")
    assert brain.active == (Zombie.Dead,)
    assert not brain.go(Zombie.Alive)
    brain.force(Zombie.Alive)
    assert str(brain) == "Alive.Attack.Swing"


def test_a_replacement_from_scratch_keeps_only_its_position():
    class Ghost(Monster):
        class Dead(Traced): ...

    brain = after(Ghost, "slay")
    assert brain.active == (Ghost.Dead,)
    assert brain.go(Monster.Alive)


def test_a_subclass_adds_states_and_rules_and_the_base_is_untouched():
    old = after(Monster)

    class Boss(Monster):
        class Entrance(Traced, initial=True): ...

        @classmethod
        def rules(cls, at):
            super().rules(at)
            at(cls.Entrance).on("begin").go(cls.Alive)
            at(cls.Alive).on("bow").go(cls.Entrance)

    assert str(after(Boss)) == "Entrance"
    assert str(after(Boss, "begin", "bow", "begin", "slay")) == "Dead"
    for monster in (old, after(Monster)):
        assert (str(monster), monster.send("bow")) == ("Alive.Idle", False)
        with pytest.raises(RequestError, match="not a state of Monster"):
            monster.go(Boss.Entrance)


def test_rules_without_super_replace_the_bases():
    class Immortal(Monster):
        @classmethod
        def rules(cls, at): ...

    assert not after(Immortal).send("slay")


def test_an_override_goes_on_handling_its_bases_event():
    class Blind(Monster):
        class Idle(Monster.Alive.Idle):
            see = says("nothing there")

    assert after(Blind, "see").owner.take() == "nothing there"


class Arm(Traced):
    class Rest(Traced):
        def lift(self):
            self.go(Arm.Raised)

    class Raised(Traced): ...

    @classmethod
    def rules(cls, at):
        at(cls.Raised).after(1).go(cls.Rest)


class Body(Machine, parallel=True):
    Left = Arm
    Right = Arm


def test_a_state_nested_twice_has_two_names_two_objects_and_rules_for_each():
    body = after(Body)
    body["Right.Rest"].lift()
    body.update(0.5)
    assert str(body) == "Left.Rest, Right.Raised"
    body["Left.Rest"].lift()
    body.update(0.5)
    assert names(body.active) == "Left Raised Right Rest"
    assert isinstance(body[Body.Left], Arm)


def test_a_whole_machine_nests_as_a_state():
    class Level(Machine):
        class Empty(State): ...

        Fight = Monster

    level = Level(Log())
    level.go(Level.Fight)
    assert level.send("see") and level.send("slay")
    assert str(level) == "Fight.Dead"
    assert level[Level.Fight].machine is level
    assert level.go(Level.Empty)
    assert str(after(Monster, "see")) == "Alive.Attack.Swing"


def test_a_private_or_lower_case_reference_nests_nothing():
    class Brain(Machine, parallel=True):
        class Idle(State): ...

        _base = Arm
        fallback = Idle

    assert after(Brain).active == (Brain.fallback,)
