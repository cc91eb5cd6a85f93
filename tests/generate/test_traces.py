"""Generated code, really compiled and run, does what the engine does."""

import json
import os
import warnings
from random import Random

import pytest

from moveset import load, outline
from tests.generate import chance, playing, samples
from tests.generate.playing import Job, Step
from tests.needs import case

# Raise this after changing the engine or a runner.
SEEDS = range(int(os.environ.get("MOVESET_OUTLINES", "12")))
FILES = ("mermaid/docs_choice.mmd", "mermaid/docs_fork_join.mmd", "mermaid/kstatemachine_fork.mmd")
FILES += ("unity/batman_player.controller", "unity/avatar_fx_15_layers.controller")
# Between them: history states, eventless and internal transitions, delays, and SCXML's own order.
SCXML = """
<scxml xmlns="http://www.w3.org/2005/07/scxml" initial="left_2 right_1">
  <datamodel><data id="count" expr="0"/></datamodel>
  <parallel id="both">
    <history id="back" type="deep"><transition target="left_1"/></history>
    <transition event="leave" target="away"/>
    <state id="left">
      <transition event="reset" type="internal" target="left_1"/>
      <state id="left_1">
        <onentry><send id="soon" event="step.later" delay="500ms"/></onentry>
        <transition event="step" target="left_2">
          <assign location="count" expr="count + 1"/>
        </transition>
      </state>
      <state id="left_2">
        <onexit>
          <if cond="count % 2 == 0"><raise event="step.again"/>
          <elseif cond="In('right_1')"/><cancel sendid="soon"/>
          <else/><assign location="count" expr="0"/></if>
          <if cond="count == 1"><if cond="count != 2"><raise event="leave"/></if></if>
        </onexit>
        <transition event="step" target="left_1"/>
      </state>
    </state>
    <state id="right">
      <state id="right_1"><transition event="step" target="right_2"/></state>
      <state id="right_2"><transition cond="count &gt; 1" target="right_1"/></state>
    </state>
  </parallel>
  <state id="away"><transition event="*" target="back"/></state>
</scxml>
"""
NESTED = {"Idle": 1, "Move": 2, "Move.Walk": 3, "Move.Run": 4}


def recorded():
    return json.loads(case("nested-machine.json").read_text(encoding="utf-8"))


def recorded_job():
    def call(verb, target=None, args=()):
        if verb in ("go", "set"):
            return (f"{verb}_child", NESTED[target], *args)
        return (verb, NESTED.get(target, 0)) if verb == "revert" else (verb, 0, 1 / 60)

    def step(entry):
        plans = {}
        for label, planned in entry["hooks"].items():
            hook, path = label.split()
            plans[f"{hook} {NESTED[path]}"] = [call(*planned)]
        return Step(call(*entry["do"]), plans, {"enter 2": [call("set", f"Move.{entry['child']}")]})

    return Job(outline(samples.NESTED), {}, [list(map(step, steps)) for steps in recorded()])


def as_recorded(step):
    """A step's trace in the words of the recording."""
    calls, flags, *_ = step
    paths = {str(number): path for path, number in NESTED.items()}
    hooks = []
    for label, *args in (entry for entry in calls if isinstance(entry, list)):
        hook, number = label.split()
        shown = [arg if isinstance(arg, str) else f"{arg:g}" for arg in args if hook == "enter"]
        hooks.append(" ".join([hook, paths[number], *shown]))
    flag = dict(zip(("Idle", "Move", "Walk", "Run"), flags, strict=True))
    then = [
        next((name for name in children if flag[name][which] == "True"), None)
        for children in (("Idle", "Move"), ("Walk", "Run"))
        for which in (0, 1)
    ]
    return hooks, then


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    scxml = tmp_path_factory.mktemp("scxml") / "busy.scxml"
    scxml.write_text(SCXML, encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):
        machines = {name: load(case(name)) for name in FILES}
    machines |= {"scxml": load(scxml), "awkward": outline(samples.AWKWARD)}
    machines["expressions"] = outline(samples.EXPRESSIONS)
    found = {name: chance.job_for(machine, Random(0)) for name, machine in machines.items()}
    return found | {"recorded": recorded_job()} | {seed: chance.random_job(seed) for seed in SEEDS}


@pytest.fixture(scope="module")
def expected(jobs):
    """The engine cannot tell the awkward names' hooks apart, so there the three must agree."""
    with warnings.catch_warnings(action="ignore"):
        return {
            name: (playing.in_python if name == "awkward" else playing.on_engine)(job)
            for name, job in jobs.items()
        }


@pytest.fixture(scope="module", params=["python", "typescript", "csharp"])
def traces(request, jobs, tmp_path_factory):
    if request.param == "python":
        return {name: playing.in_python(job) for name, job in jobs.items() if name != "scxml"}
    play = getattr(playing, f"in_{request.param}")
    folder = tmp_path_factory.mktemp(request.param)
    return dict(zip(jobs, play(list(jobs.values()), folder), strict=True))


# One test a language, so that each is compiled once however the tests are shared out.
def test_generated_code_matches_the_recording_and_the_engine(traces, jobs, expected):
    assert [list(map(as_recorded, trace)) for trace in traces["recorded"]] == [
        [(step["calls"], step["then"]) for step in steps] for steps in recorded()
    ]
    for name, found in traces.items():
        for script, ours, engines in zip(jobs[name].scripts, found, expected[name], strict=True):
            for step, got, wanted in zip(script, ours, engines, strict=True):
                assert got == wanted, (name, step)
