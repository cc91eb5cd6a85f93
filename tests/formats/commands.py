"""The commands that take any machine."""

from typer.testing import CliRunner

from moveset.cli import app


def assert_commands_take(path, folder):
    for command, *options in (
        ["check"],
        ["draw", "--out", folder / "machine.svg"],
        ["generate", "--lang", "typescript", "--out", folder],
    ):
        result = CliRunner().invoke(app, [command, *map(str, [path, *options])])
        assert result.exit_code == 0, (command, result.output, result.exception)
    assert sorted(file.suffix for file in folder.iterdir()) == [".svg", ".ts"]
