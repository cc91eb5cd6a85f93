"""One open page: what it is sent, and what it may ask for."""

import ast
import asyncio
import json
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from moveset.diagram import layout
from moveset.diagram.dot import to_dot
from moveset.errors import MovesetError
from moveset.inspector.shapes import Command, Sample, Subject

Message = dict[str, Any]

_PLAIN_VERBS = ("pause", "resume", "step")
_AIMED_VERBS = ("go", "force")


class Visit:
    """News is gathered only when the page is ready for it, so a slow page just gets less."""

    def __init__(self, subjects: Callable[[], Mapping[int, Subject]], is_recording: bool) -> None:
        self._subjects = subjects
        self._is_recording = is_recording
        self._replies: deque[Message] = deque(maxlen=20)
        self._listed: Message | None = None
        self._chosen: int | None = None
        self._introduced: int | None = None
        self._last_entry = 0
        self._last_sample: Sample | None = None

    async def news(self) -> list[Message]:
        subjects, chosen = self._subjects(), self._chosen
        messages = []
        if (listed := self._list(subjects)) != self._listed:
            self._listed = listed
            messages.append(listed)
        if chosen is not None and (subject := subjects.get(chosen)):
            subject.want_sample()
            if self._introduced != chosen:
                self._introduced, self._last_entry, self._last_sample = chosen, 0, None
                messages.append(await _introduction(chosen, subject))
            sample, entries = subject.sample, subject.entries(self._last_entry)
            if entries or sample != self._last_sample:
                self._last_sample = sample
                self._last_entry = entries[-1].number if entries else self._last_entry
                progress = {"changes": list(map(vars, entries)), "sample": asdict(sample)}
                messages.append({"type": "progress", "id": chosen, **progress})
        while self._replies:
            messages.append(self._replies.popleft())
        return messages

    def hear(self, text: str | bytes) -> None:
        try:
            request = json.loads(text)
        except (ValueError, RecursionError):
            request = None
        match request:
            case {"do": "show", "id": int(number)}:
                self._chosen, self._introduced = number, None
            case {"do": str(verb), "id": int(number)} if subject := self._subjects().get(number):
                try:
                    subject.obey(self._command(subject, verb, request))
                except MovesetError as error:
                    self._reply(error.problem, True)
            case _:
                self._reply("The game does not understand that request.", True)

    def _command(self, subject: Subject, verb: str, request: Message) -> Command:
        if subject.events is None:
            raise MovesetError("Controls are off. The game allows them with controls=True.")
        match request:
            case _ if verb in _PLAIN_VERBS:
                return Command(verb, None, (), self._reply)
            case {"event": str(event), "arguments": str(text)} if verb == "send" and event:
                return Command(verb, event, _literals(text), self._reply)
            case {"state": int(state), "arguments": str(text)} if verb in _AIMED_VERBS:
                if 0 < state < len(subject.figure.boxes):
                    return Command(verb, state, _literals(text), self._reply)
        raise MovesetError("The game does not understand that request.")

    def _reply(self, text: str, failed: bool) -> None:
        self._replies.append({"type": "reply", "text": text, "failed": failed})

    def _list(self, subjects: Mapping[int, Subject]) -> Message:
        machines = [
            {
                "id": number,
                "name": subject.name,
                "leaves": subject.leaves(),
                "paused": subject.is_paused,
                "ended": subject.has_ended,
                "controls": subject.events is not None,
            }
            for number, subject in subjects.items()
        ]
        return {"type": "machines", "recording": self._is_recording, "machines": machines}


async def _introduction(number: int, subject: Subject) -> Message:
    figure, picture, trouble = subject.figure, "", ""
    try:
        picture = await asyncio.to_thread(layout.bare_svg, to_dot(figure))
    except MovesetError as error:
        trouble = error.problem.partition("\n")[0]
    return {
        "type": "machine",
        "id": number,
        "figure": asdict(figure),
        "picture": picture,
        "trouble": trouble,
        "events": subject.events or [],
    }


def _literals(text: str) -> tuple[object, ...]:
    try:
        values = ast.literal_eval(f"[{text}]")
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        values = None
    if not isinstance(values, list):
        raise MovesetError(
            'Arguments are Python literals with commas between, such as 1.5, "left".'
        )
    return tuple(values)
