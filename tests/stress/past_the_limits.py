"""Goes far past each limit, with little memory, and prints each refusal as a line of JSON."""

import json
import resource
from pathlib import Path

from moveset import Machine, MovesetError, State, load, on, outline

CAP = 512 * 2**20
LARGEST = 32 * 2**20


def file_of(text):
    path = Path("large.states")
    path.write_text(text, encoding="utf-8")
    return load(path)


def depth():
    file_of("\n".join(f"{' ' * level}S" for level in range(7_000)))


def states():
    file_of("ab\n" * (LARGEST // 3))


def states_through_reuse():
    state = type("Leaf", (State,), {})
    for _ in range(60):
        state = type("Pair", (State,), {"Left": state, "Right": state})
    type("Brain", (Machine,), {"Pair": state})()


def file_size():
    with Path("huge.states").open("wb") as file:
        file.truncate(2 * CAP)
    load("huge.states")


def line_length():
    file_of("A\n-> A when " + "a+" * (LARGEST // 2 - 10) + "a")


def expression_length():
    outline("A\n-> A when " + "a+" * 4_000 + "a")


def expression_depth():
    outline("A\n-> A when " + "-" * 1_900 + "a")


def expression_brackets():
    outline("A\n-> A when " + "(" * 990 + "a" + ")" * 990)


def chained_changes():
    outline("A\n  -> B when True (eager)\nB\n  -> A when True (eager)")().start()


def chained_events():
    class Echo(Machine):
        class Cave(State):
            @on("shout")
            def twice(self):
                self.send("shout")
                self.send("shout")

    Echo().send("shout")


def pushes():
    machine = outline("\n".join(f"S{number}" for number in range(300)))()
    for number in range(1, 300):
        machine.push(f"S{number}")


def saved_value_depth():
    machine, value = outline("A")(), []
    for _ in range(100_000):
        value = [value]
    machine.restore(machine.snapshot() | {"attributes": {"A": {"value": value}}})


ATTEMPTS = [
    depth,
    states,
    states_through_reuse,
    file_size,
    line_length,
    expression_length,
    expression_depth,
    expression_brackets,
    chained_changes,
    chained_events,
    pushes,
    saved_value_depth,
]

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    for attempt in ATTEMPTS:
        try:
            attempt()
        except MovesetError as error:
            print(json.dumps([attempt.__name__, str(error)]), flush=True)
