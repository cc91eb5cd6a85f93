"""The size of the picture, and the colours that several parts of it share."""

from pygame import Color

WIDTH, HEIGHT = 480, 270

INK = Color("#0d0a1a")
PANEL = Color("#1b1630")
DIM = Color("#8d86b0")
WHITE = Color("#fff8ec")
GOLD = Color("#ffcf4d")
EMBER = Color("#ff8a2b")
RED = Color("#ee3b4b")
WINE = Color("#8f2040")
TEAL = Color("#5ee6d0")
GREEN = Color("#7be36b")
VIOLET = Color("#c792ff")
