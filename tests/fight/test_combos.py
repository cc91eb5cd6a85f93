import pytest

from moveset.fight import ComboTree, Effect, FighterError
from tests.fight.ring import CONFIG, JAB, pair, run, swing


def damages(attacker, hits):
    dealt = []
    for hit in hits.split():
        attacker.target.hp = 100
        swing(attacker, hit)
        dealt.append(100 - attacker.target.hp)
    return dealt


def test_the_heap_starts_at_one_with_heavy_at_2i_and_light_at_2i_plus_1():
    tree = ComboTree({6: "guard_break", 14: Effect.MORE_DAMAGE})
    assert tree == ComboTree({"light heavy": "guard_break", "light light heavy": "more_damage"})
    assert tree.step(1, "light") == (3, None)
    assert tree.step(3, "heavy") == (6, Effect.GUARD_BREAK)
    assert tree.step(3, "light") == (7, None)


def test_where_the_tree_has_no_such_hit_it_returns_to_one_with_no_effect():
    tree = ComboTree({"light": "more_damage", "heavy heavy": "long_dizzy"})
    assert tree.step(2, "light") == (1, None)


def test_past_256_it_returns_to_one_with_no_effect():
    tree = ComboTree({256: "more_damage"})
    assert tree.step(128, "heavy") == (256, Effect.MORE_DAMAGE)
    assert tree.step(128, "light") == tree.step(256, "heavy") == (1, None)
    with pytest.raises(FighterError, match="257 is outside the combo tree"):
        ComboTree({257: "more_damage"})


def test_more_damage_is_half_as_much_again_rounded_down_for_one_hit_only():
    first, _ = pair()
    assert damages(first, "light light heavy heavy " * 2) == [5, 5, 22, 15] * 2
    assert CONFIG.skills["heavy"].damage == 15


def test_a_guard_break_drops_the_guard_and_the_hit_lands():
    first, second = pair()
    second.defend(10)
    assert damages(first, "light heavy") == [0, 15]
    assert str(second.brain) == "Idle"


@pytest.mark.parametrize(("hits", "frames"), [("light light light", 60), ("heavy heavy", 120)])
def test_a_short_dizzy_is_one_second_and_a_long_one_two(hits, frames):
    first, second = pair()
    damages(first, hits)
    run(second, frames=frames - 1)
    assert not second.ready
    run(second, frames=1)
    assert second.ready


@pytest.mark.parametrize(("pause", "damage"), [(35, 22), (36, 15)])
def test_a_combo_times_out_between_hits(pause, damage):
    first, _ = pair()
    damages(first, "light light")
    run(first, frames=pause)
    assert damages(first, "heavy") == [damage]


def test_being_hurt_ends_a_combo():
    first, _ = pair()
    damages(first, "light light")
    assert first.combo.hits == ("light", "light")
    first.take_hit(JAB)
    assert first.combo.hits == ()
