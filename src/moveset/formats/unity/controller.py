"""An Animator controller in Unity's own terms, read from either form of its file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Literal, NamedTuple

from moveset.chart.limits import MAX_DEPTH, TOO_DEEP
from moveset.errors import LoadError, Place
from moveset.formats.text import decode, read_bytes
from moveset.formats.unity.asset import Asset, Record

Kind = Literal["float", "int", "bool", "trigger"]
Test = Literal["is", "not", ">", "<", "==", "!="]

_CONTROLLER, _MACHINE, _STATE, _BLEND_TREE = "91", "1107", "1102", "206"
_TRANSITIONS = ("1101", "1109")
_KINDS: dict[str, Kind] = {"1": "float", "3": "int", "4": "bool", "9": "trigger"}
_TESTS: dict[str, Test] = {"1": "is", "2": "not", "3": ">", "4": "<", "6": "==", "7": "!="}
_UNITY_4_EXIT_TIME = "5"
_BINARY = (
    "This controller is saved in binary form.\nIn Unity, open Edit > Project Settings > Editor, "
    "set Asset Serialization Mode to Force Text, and save the project."
)


class Parameter(NamedTuple):
    kind: Kind
    default: float


class Condition(NamedTuple):
    parameter: str
    test: Test
    threshold: float


class Motion(NamedTuple):
    """A clip or a blend tree. One with no `guid` is in the controller's own file."""

    file_id: str
    guid: str
    is_blend_tree: bool


@dataclass(eq=False)
class Transition:
    place: Place
    conditions: tuple[Condition, ...]
    # None where the state that it led to has been deleted.
    target: "State | StateMachine | Literal['exit'] | None"
    # A fraction of the length of the state that it leaves.
    exit_time: float | None
    mute: bool
    solo: bool
    to_self: bool
    blends: bool
    has_offset: bool


@dataclass(eq=False)
class State:
    name: str
    place: Place
    parent: "StateMachine"
    motion: Motion | None
    speed: float
    speed_parameter: str | None
    has_scripts: bool
    transitions: list[Transition] = field(default_factory=list)


@dataclass(eq=False)
class StateMachine:
    """A layer, or a sub-state machine."""

    name: str
    place: Place
    parent: "StateMachine | None"
    has_scripts: bool
    states: list[State] = field(default_factory=list)
    machines: list["StateMachine"] = field(default_factory=list)
    default: State | None = None
    entry: list[Transition] = field(default_factory=list)
    any_state: list[Transition] = field(default_factory=list)
    # Those that are tested when one of its states goes to Exit.
    leaving: list[Transition] = field(default_factory=list)

    def walk(self) -> Iterator["StateMachine"]:
        yield self
        for machine in self.machines:
            yield from machine.walk()

    def all_states(self) -> list[State]:
        return [state for machine in self.walk() for state in machine.states]


@dataclass
class Controller:
    name: str
    place: Place
    asset: Asset
    parameters: dict[str, Parameter]
    layers: list[StateMachine] = field(default_factory=list)
    synced_layers: list[str] = field(default_factory=list)


def read_controller(path: str | PathLike[str]) -> Controller:
    file, data = fspath(path), read_bytes(path)
    # A binary asset starts with big-endian sizes, where text has no two zero bytes together.
    if data.startswith((b"\0\0", b"UnityFS")) and not data.startswith(b"\0\0\xfe\xff"):
        raise LoadError(_BINARY, Place(file))
    if data.startswith(b"version https://git-lfs"):
        raise LoadError("This is only a Git LFS pointer.\nRun: git lfs pull", Place(file))
    asset = Asset(decode(data, file), file)
    found = [key for key, document in asset.documents.items() if document.class_id == _CONTROLLER]
    if not found:
        problem = "This file has no AnimatorController (`--- !u!91`)."
        mend = "Give a .controller file as Unity saves it, whole."
        raise LoadError(f"{problem}\n{mend}", Place(file, 1))
    record = asset.object(found[0])
    parameters = dict(map(_parameter, record.items("m_AnimatorParameters", required=True)))
    controller = Controller(record.text("m_Name"), record.place, asset, parameters)
    seen: set[Record] = set()
    for layer in record.items("m_AnimatorLayers", required=True):
        if layer.number("m_SyncedLayerIndex", -1) >= 0:
            controller.synced_layers.append(layer.text("m_Name"))
        else:
            controller.layers.append(_Layer(asset, seen).read(layer))
    return controller


def _parameter(record: Record) -> tuple[str, Parameter]:
    kind = _KINDS.get(record.text("m_Type"))
    if kind is None:
        raise record["m_Type"].damage("This parameter is not a float, int, bool or trigger.")
    if kind == "float":
        default = record.number("m_DefaultFloat", 0.0)
    elif kind == "int":
        default = int(record.number("m_DefaultInt", 0))
    else:
        default = bool(record.number("m_DefaultBool", 0))
    return record.text("m_Name"), Parameter(kind, default)


class _Layer:
    """Walks down from a layer, since files hold many objects that nothing refers to."""

    def __init__(self, asset: Asset, seen: set[Record]) -> None:
        self._asset = asset
        self._seen = seen
        self._states: dict[Record | None, State] = {}
        self._machines: dict[Record | None, StateMachine] = {}

    def read(self, layer: Record) -> StateMachine:
        top = self._machine(layer["m_StateMachine"], None, 0)
        top = top or StateMachine("", layer.place, None, has_scripts=False)
        top.name = layer.text("m_Name")
        for record, state in self._states.items():
            assert record is not None
            is_unity_4 = record.get("m_Motions") is not None
            state.transitions += self._transitions(record, "m_Transitions", not is_unity_4)
        for record, machine in self._machines.items():
            assert record is not None
            self._connect(record, machine)
        return top

    def _claim(self, reference: Record, what: str, class_id: str) -> Record | None:
        record = self._asset.follow(reference, what, class_id)
        if record in self._seen:
            raise reference.damage(f"This {what} is listed twice.")
        if record:
            self._seen.add(record)
        return record

    def _machine(
        self, reference: Record, parent: StateMachine | None, depth: int
    ) -> StateMachine | None:
        if depth >= MAX_DEPTH:
            raise LoadError(TOO_DEEP, reference.place)
        if (record := self._claim(reference, "state machine", _MACHINE)) is None:
            return None
        has_scripts = bool(record.items("m_StateMachineBehaviours"))
        machine = StateMachine(record.text("m_Name"), record.place, parent, has_scripts)
        self._machines[record] = machine
        if record.get("m_States"):
            states, machines = record.items("m_States"), record.items("m_ChildStateMachine")
        else:
            states = [child["m_State"] for child in record.items("m_ChildStates", required=True)]
            children = record.items("m_ChildStateMachines", required=True)
            machines = [child["m_StateMachine"] for child in children]
        machine.states += filter(None, (self._state(state, machine) for state in states))
        for child in machines:
            machine.machines += filter(None, [self._machine(child, machine, depth + 1)])
        return machine

    def _state(self, reference: Record, parent: StateMachine) -> State | None:
        if (record := self._claim(reference, "state", _STATE)) is None:
            return None
        has_multiplier = record.number("m_SpeedParameterActive", 0)
        self._states[record] = State(
            name=record.text("m_Name"),
            place=record.place,
            parent=parent,
            motion=self._motion(record),
            speed=record.number("m_Speed", 1),
            speed_parameter=record.text("m_SpeedParameter") if has_multiplier else None,
            has_scripts=bool(record.items("m_StateMachineBehaviours")),
        )
        return self._states[record]

    def _motion(self, state: Record) -> Motion | None:
        references = state.items("m_Motions") if state.get("m_Motions") else [state["m_Motion"]]
        if not references or (file_id := references[0].text("fileID")) == "0":
            return None
        if guid := references[0].text("guid", ""):
            # An asset's main object has its class id, times 100,000, as its file id.
            return Motion(file_id, guid, file_id == f"{_BLEND_TREE}00000")
        document = self._asset.documents.get(file_id)
        return Motion(file_id, "", document is not None and document.class_id == _BLEND_TREE)

    def _connect(self, record: Record, machine: StateMachine) -> None:
        machine.default = self._state_at(record["m_DefaultState"])
        machine.entry += self._transitions(record, "m_EntryTransitions")
        machine.any_state += self._transitions(record, "m_AnyStateTransitions")
        for pair in record.items("m_StateMachineTransitions"):
            if child := self._machine_at(pair["first"]):
                child.leaving += self._transitions(pair, "second")
        for pair in record.items("m_OrderedTransitions"):
            if pair["first"].text("fileID") == "0":
                machine.any_state += self._transitions(pair, "second")
            elif state := self._state_at(pair["first"]):
                state.transitions += self._transitions(pair, "second")

    def _state_at(self, reference: Record | None) -> State | None:
        return self._states.get(self._asset.follow(reference, "state", _STATE))

    def _machine_at(self, reference: Record | None) -> StateMachine | None:
        return self._machines.get(self._asset.follow(reference, "state machine", _MACHINE))

    def _transitions(self, holder: Record, key: str, required: bool = False) -> list[Transition]:
        references = holder.items(key, required=required)
        records = (self._asset.follow(each, "transition", *_TRANSITIONS) for each in references)
        return [self._transition(record) for record in dict.fromkeys(records) if record]

    def _transition(self, record: Record) -> Transition:
        exit_time = record.number("m_ExitTime") if record.number("m_HasExitTime", 0) else None
        conditions = []
        for condition in record.items("m_Conditions", required=True):
            mode = condition.text("m_ConditionMode")
            if mode == _UNITY_4_EXIT_TIME:
                exit_time = condition.number("m_ExitTime")
            elif mode in _TESTS:
                test = _TESTS[mode]
                threshold = 0.0 if test in ("is", "not") else condition.number("m_EventTreshold")
                conditions.append(Condition(condition.text("m_ConditionEvent"), test, threshold))
            else:
                raise condition.damage(f"This condition has an unknown mode, {mode[:80]!r}.")
        state = self._state_at(record["m_DstState"])
        target = state or self._machine_at(record.get("m_DstStateMachine"))
        return Transition(
            place=record.place,
            conditions=tuple(conditions),
            target="exit" if record.number("m_IsExit", 0) else target,
            exit_time=exit_time,
            mute=bool(record.number("m_Mute")),
            solo=bool(record.number("m_Solo")),
            to_self=bool(record.number("m_CanTransitionToSelf", 1)),
            blends=record.number("m_TransitionDuration", 0) > 0,
            has_offset=record.number("m_TransitionOffset", 0) != 0,
        )
