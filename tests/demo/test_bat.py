from tests.demo.playing import hold, level


def test_it_circles_its_roost_while_the_player_is_far():
    world = level(20)
    bat = world.enemies[1]
    assert hold(world, frames=300, watch=bat) == ["Hunt"]
    assert abs(bat.body.x - bat.home[0]) < 50


def test_it_dives_at_an_intruder_bites_and_backs_off():
    world = level(800)
    bat = world.enemies[1]
    seen = hold(world, frames=180, watch=bat)
    assert seen == ["Hunt", "Attack.WindUp", "Attack.Active", "Attack.Recovery", "Hunt"]
    assert (world.player.hp, bat.in_reach) == (93, False)


def test_badly_hurt_it_breaks_off_its_dive_to_heal_at_its_roost():
    world = level(800)
    bat = world.enemies[1]
    hold(world, frames=25)
    bat.hp = 10
    assert hold(world, frames=60, watch=bat) == ["Hunt", "RecoverHP"]
    assert (bat.hp, world.player.hp) == (22, 100)
    assert abs(bat.body.x - bat.home[0]) < 6
