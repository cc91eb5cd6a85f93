"""Exit times, which are fractions of a clip, as tests of `elapsed`."""

import math
from collections.abc import Collection, Mapping

from moveset.errors import LoadError, Place, suggest
from moveset.formats.report import Report
from moveset.formats.unity.controller import State
from moveset.formats.unity.project import MODEL_FRAME_RATE, Clip, Project

# An exit time at the very end of a loop stays open this long, so that no frame steps over it.
_SHORTEST_WINDOW = 0.1


class Timing:
    """A clip is as long as the user says, or else the project, or else one second."""

    def __init__(self, paths: Mapping[State, str], project: Project, report: Report) -> None:
        self._paths = paths
        self._project = project
        self._report = report
        self._given: dict[State, float] = {}
        self._looping: set[State] = set()
        self._clips: dict[State, Clip] = {}

    def override(self, clips: Mapping[str, float], looping: Collection[str], place: Place) -> None:
        if not isinstance(clips, Mapping):
            raise LoadError("clips must map states to seconds, as in {'Attack': 0.6}.", place)
        # A path is more exact than a bare name, so it is applied later.
        for name, seconds in sorted(clips.items(), key=lambda item: str(item[0]).count(".")):
            if not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
                problem = f"clips gives {name!r} a length of {seconds!r}.\nGive seconds, above 0."
                raise LoadError(problem, place)
            self._given |= dict.fromkeys(self._named(name, "clips", place), seconds)
        for name in [looping] if isinstance(looping, str) else looping:
            self._looping.update(self._named(name, "looping", place))

    def test(self, state: State, exit_time: float, multiplier: str | None, waits: bool) -> str:
        """An expression that holds while a transition with that exit time may fire.

        One that `waits` for conditions too may miss its moment in a loop, and get another.
        """
        if exit_time <= 0 and not waits:
            return "elapsed >= 0"
        if state.speed == 0:
            return str(exit_time <= 0)
        clip = self._clip(state)
        # A clip of one pose has no length. Unity counts it, like no clip at all, as one second.
        length = (clip.seconds if clip.seconds > 0 else 1.0) / abs(state.speed)
        clock = f"elapsed * abs({multiplier})" if multiplier else "elapsed"
        start = _seconds(exit_time * length)
        reached = f"{clock} >= {start}"
        window = max((math.ceil(exit_time) - exit_time) * length, _SHORTEST_WINDOW)
        if not (clip.loops and waits) or exit_time <= 0 or window >= length:
            return reached
        if exit_time > 1:
            return f"{reached} and {clock} <= {_seconds(exit_time * length + window)}"
        return f"{reached} and ({clock} - {start}) % {_seconds(length)} <= {_seconds(window)}"

    def _named(self, name: str, option: str, place: Place) -> list[State]:
        found = [state for state, path in self._paths.items() if f".{path}".endswith(f".{name}")]
        if not found:
            mend = suggest(str(name), (state.name for state in self._paths))
            raise LoadError(f"{option} names {name!r}, which is not a state here.{mend}", place)
        return found

    def _clip(self, state: State) -> Clip:
        if state not in self._clips:
            found = self._look_up(state)
            if state in self._given:
                found = Clip(self._given[state], bool(found and found.loops))
            elif found is None:
                remark = "No clip length was found, so 1 second is assumed"
                self._report.add(remark, self._paths[state])
            elif found.is_from_model:
                remark = f"A model's clip is assumed to have {MODEL_FRAME_RATE} frames a second"
                self._report.add(remark, self._paths[state])
            found = found or Clip(1.0)
            self._clips[state] = found._replace(loops=found.loops or state in self._looping)
        return self._clips[state]

    def _look_up(self, state: State) -> Clip | None:
        if state.motion is None:
            return Clip(0.0)
        try:
            return self._project.clip(state.motion)
        except LoadError as error:
            self._report.add("A clip's file cannot be read", str(error).partition("\n")[0])
            return None


def _seconds(value: float) -> str:
    """Unity's floats have seven digits, so 0.016666668 is one frame and not a hair more."""
    micros = math.floor(min(max(value, 0.0), 1e9) * 1e6 + 0.1)
    return f"{micros / 1e6:.6f}".rstrip("0").rstrip(".")
