from moveset import Machine, State


def test_a_machine_can_be_subclassed_after_it_has_run():
    class Base(Machine):
        class Idle(State):
            def update(self, dt):
                self.owner.append("base")

    calls = []
    Base(calls).update(0)

    class Late(Base):
        class Idle(State):
            def update(self, dt):
                self.owner.append("late")

    Late(calls).update(0)
    Base(calls).update(0)
    assert calls == ["base", "late", "base"]
