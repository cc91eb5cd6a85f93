"""The game's pictures and sounds, all made by code. They read the game and never change it."""
