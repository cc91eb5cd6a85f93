"""The game behind `moveset demo`. Only `view`, `devices` and `window` need pygame."""
