"""The syntax tree of a user's function, checked against the code that Python is running."""

import ast
import dis
import inspect
import linecache
import tokenize
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from moveset.errors import DefinitionError, Place

Definition = ast.FunctionDef | ast.Lambda

_BOOKKEEPING = ("RESUME", "COPY_FREE_VARS", "MAKE_CELL", "EXTENDED_ARG", "NOP")
_OPERANDS = {*dis.hasconst, *dis.haslocal, *dis.hasfree, *dis.hascompare, dis.opmap["BINARY_OP"]}


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    for _ in range(2):
        lines = linecache.getlines(code.co_filename, function.__globals__)
        for node in _candidates(lines, code):
            if _is_source_of(node, code):
                return node
        linecache.checkcache(code.co_filename)
    # Python 3.13.0 files the text of `python -c` under the name that `exec` gives any code.
    if lines and code.co_filename != "<string>":
        problem = "is not the code that is running.\nIf the file was edited, run the program again."
    else:
        problem = (
            "cannot be found, and a crowd is compiled from it.\n"
            "Put it in a .py file, and ship that file with a packaged game."
        )
    place = Place(code.co_filename, code.co_firstlineno)
    raise DefinitionError(f"The source of {code.co_qualname} {problem}", place)


def parsed_at(expression: str, line: int) -> ast.expr:
    return ast.increment_lineno(ast.parse(expression, mode="eval").body, line - 1)


def _candidates(lines: list[str], code: CodeType) -> list[Definition]:
    if not 0 < code.co_firstlineno <= len(lines):
        return []
    found = _definitions("".join(lines)) or _definitions(_statement(lines, code.co_firstlineno))
    return found.get((code.co_name, code.co_firstlineno), [])


def _statement(lines: list[str], line: int) -> str:
    """The top-level statement around a line, for a file that is not Python throughout."""
    starts = (at for at in reversed(range(line)) if lines[at][:1].strip() not in ("", "#"))
    start = next(starts, 0)
    try:
        return "\n" * start + "".join(inspect.getblock(lines[start:]))
    except (SyntaxError, tokenize.TokenError):
        return ""


@lru_cache(maxsize=16)
def _definitions(text: str) -> dict[tuple[str, int], list[Definition]]:
    found: dict[tuple[str, int], list[Definition]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(mark.lineno for mark in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
    return found


def _is_source_of(node: Definition, code: CodeType) -> bool:
    """Compile `node` again, among the same free variables, and compare. Nothing is run."""
    # Private names are mangled by the nearest class.
    *outer, _ = code.co_qualname.split(".")
    classes = [a for a, b in zip(outer, [*outer[1:], ""], strict=False) if "<" not in a + b]
    holder = classes[-1] if classes else "_"
    module = ast.parse(f"class {holder}:\n def _({', '.join(code.co_freevars)}): pass")
    wrapper = next(part for part in ast.walk(module) if isinstance(part, ast.FunctionDef))
    own = [ast.Global([code.co_name])] if code.co_name in code.co_names else []
    wrapper.body = [node if isinstance(node, ast.FunctionDef) else ast.Expr(node)]
    wrapper.body[:0] = own if code.co_name not in code.co_freevars else []
    try:
        with warnings.catch_warnings(action="ignore"):
            again = compile(ast.fix_missing_locations(module), "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    wanted = _fingerprint(code)
    return any(_fingerprint(other) == wanted for other in _nested(again))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _fingerprint(code: CodeType) -> set[object]:
    """Each name, constant and operator with its position, but not how calls are laid out.

    That layout depends on whether the rest of the file imports a name.
    """
    marks: set[object] = {code.co_name, code.co_varnames}
    for step in dis.get_instructions(code):
        if step.opname in _BOOKKEEPING or step.positions is None:
            continue
        if step.opcode in dis.hasname:
            marks.add((step.positions.end_lineno, step.positions.end_col_offset, step.argval))
        elif step.opcode in _OPERANDS and not isinstance(step.argval, CodeType):
            marks.add((step.positions, step.argrepr))
        elif step.opname.startswith("UNARY") or "JUMP" in step.opname:
            marks.add((step.positions.lineno, step.opname))
    return marks
