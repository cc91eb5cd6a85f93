import json

import pytest

from moveset.errors import MovesetWarning
from moveset.fight import Clip, FighterConfig, FighterError, Skill
from tests.fight.ring import CONFIG, DATA

OGRE = """\
max_hp = 80
combo_list = ["club"]
numbers = { speed = 40 }
sounds = { hurt = "größe.wav" }
[skills.club]
damage = 12
dizzy = 0.5
[animations]
idle = "ogre_idle"
club = { frames = 6, events = { 3 = "thud" } }
"""


def load(tmp_path, content, name="ogre.toml"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return FighterConfig.load(path)


@pytest.mark.parametrize("text", [OGRE, "\ufeff" + OGRE.replace("\n", "\r\n")])
def test_toml_gives_numbers_animations_sounds_and_skills(tmp_path, text):
    assert load(tmp_path, text) == FighterConfig(
        name="ogre",
        max_hp=80,
        combo_list=("club",),
        numbers={"speed": 40},
        sounds={"hurt": "größe.wav"},
        skills={"club": Skill("club", damage=12, dizzy=0.5)},
        animations={"idle": Clip("ogre_idle"), "club": Clip("club", frames=6, events={3: "thud"})},
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_has_the_same_layout(tmp_path, encoding):
    assert load(tmp_path, json.dumps(DATA).encode(encoding), "knight.JSON") == CONFIG


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("max_hp", "max_hb", "max_hb is not a known key. Did you mean 'max_hp'?"),
        ("max_hp = 80", "", "max_hp is missing."),
        ("80", "0", "max_hp must be more than 0, not 0."),
        ("80", '"80"', "max_hp must be a number, not '80'."),
        ("80", "true", "max_hp must be a number, not True."),
        ("40", "nan", "numbers.speed must be a finite number no larger than 1e15, not nan."),
        ("damage", "damge", "skills.club.damge is not a known key. Did you mean 'damage'?"),
        ("12", "1.5", "skills.club.damage must be a whole number, not 1.5."),
        ("0.5", "-1", "skills.club.dizzy must be 0 or more, not -1."),
        ("dizzy", "cancel", "skills.club.cancel must be at most the recovery (0.3), not 0.5."),
        ("dizzy", "armored", "skills.club.armored must be true or false, not 0.5."),
        ('["club"]', '"club"', "combo_list must be a list, not 'club'."),
        ('["club"]', '["clib"]', "combo_list[0] names 'clib', which is not in skills. Did you"),
        ("3 =", "6 =", "animations.club.events.6 must be a frame from 0 to 5."),
        ('"ogre_idle"', "3", "animations.idle must be a table of keys and values, not 3."),
        ("numbers = { speed", 'combos = { "light hevy"', "combos: 'light hevy' has the hit 'hevy'"),
        ("numbers = { speed = 40", 'combos = { 6 = "stun"', "combos: '6' has the unknown effect"),
        ("= 12", "12", "The file is not valid TOML: Expected '=' after a key"),
    ],
)
def test_a_wrong_key_type_or_range_is_an_error_that_names_it(tmp_path, right, wrong, message):
    with pytest.raises(FighterError) as error:
        load(tmp_path, OGRE.replace(right, wrong))
    assert str(error.value).startswith(f"{tmp_path / 'ogre.toml'}: {message}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ogre.yaml", OGRE, "must end in .toml or .json"),
        ("ogre.toml", OGRE.encode("cp1252"), "Save it as UTF-8"),
        ("ogre.json", "[]", "top level must be a table"),
        ("ogre.json", '{"max_hp": 1, "max_hp": 2}', "max_hp appears twice"),
        pytest.param("ogre.json", "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, message):
    with pytest.raises(FighterError, match=message):
        load(tmp_path, content, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FighterError, match=r"none\.toml: The file cannot be read"):
        FighterConfig.load(tmp_path / "none.toml")


def test_a_misspelt_sound_warns_since_it_would_be_silent(tmp_path):
    with pytest.warns(MovesetWarning, match=r"sounds\.hurtt may be misspelt\. Did you mean 'hurt'"):
        load(tmp_path, OGRE.replace("hurt", "hurtt"))
