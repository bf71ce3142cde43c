"""Makes the copies for the similarity benchmark. They are read, and never compiled or run."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from random import Random

RENAME, REFORMAT, REORDER = "renamed", "reformatted", "reordered"

_PIECE = re.compile(
    r"""(?sm)//[^\n]*|/\*.*?\*/|^[ \t]*\#(?:\\\n|[^\n])*\n|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
    r"|\d[\w.]*|\w+|[-+*/%&|^<>=!:]+|\s+|."
)
_DECLARED = re.compile(
    r"\b(?:int|long|double|float|char|bool|boolean|void|auto|[sS]tring|ll|struct|class|[A-Z]\w+)"
    r"(?:\[\]|[\s>&*])+([A-Za-z_]\w*)(?=\s*[=;,(\[{:)])"
)
_NOT_NAMES = {"main", "int", "long", "double", "char", "operator", "const"}
_ORDER_MATTERS = {"return", "break", "continue", "else", "do", "while", "catch", "case", "default"}


def disguised(text: str, is_python: bool, ways: tuple[str, ...], random: Random) -> str | None:
    """None for Python 2, which cannot be parsed."""
    if not is_python:
        return _with_braces(text, ways, random)
    with suppress(SyntaxError):
        return _python(text, ways, random)
    return None


def _python(text: str, ways: tuple[str, ...], random: Random) -> str:
    """Every copy is written out from the tree, and so is reformatted as well."""
    tree = ast.parse(text)
    nodes = list(ast.walk(tree))
    if RENAME in ways:
        own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        own |= {n.arg for n in nodes if isinstance(n, ast.arg)}
        own |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
        new = _new_names(own, random)
        for node in nodes:
            for field in ("id", "arg", "name"):
                if getattr(node, field, None) in new:
                    setattr(node, field, new[getattr(node, field)])
    for node in nodes if REORDER in ways else ():
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [body[n] for n in _new_order(list(map(_python_unit, body)), random)]
    return ast.unparse(tree).replace(":\n", ":  # next step\n\n" if REFORMAT in ways else ":\n")


@dataclass(frozen=True)
class _Unit:
    """A statement or a definition."""

    names: frozenset[str]
    is_function: bool
    is_fixed: bool


def _python_unit(statement: ast.stmt) -> _Unit:
    nodes = list(ast.walk(statement))
    names = frozenset(node.id for node in nodes if isinstance(node, ast.Name))
    is_fixed = not isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr)
    return _Unit(names, isinstance(statement, ast.FunctionDef), is_fixed)


def _new_order(units: list[_Unit], random: Random) -> list[int]:
    """Shuffles the functions, and swaps neighbouring statements that have no name in common."""
    order = list(range(len(units)))
    places = [n for n in order if units[n].is_function]
    for place, function in zip(places, random.sample(places, len(places)), strict=True):
        order[place] = function
    n = 0
    while n + 1 < len(units):
        one, other = units[n], units[n + 1]
        if not (one.is_fixed or other.is_fixed or one.names & other.names):
            order[n], order[n + 1] = order[n + 1], order[n]
            n += 1
        n += 1
    return order


def _new_names(names: set[str], random: Random) -> dict[str, str]:
    return {name: f"my{random.randrange(10**6)}" for name in sorted(names)}


def _with_braces(text: str, ways: tuple[str, ...], random: Random) -> str:
    pieces = _PIECE.findall(text)
    if RENAME in ways:
        new = _new_names(set(_DECLARED.findall(text)) - _NOT_NAMES, random)
        pieces = [new.get(piece, piece) for piece in pieces]
    if REORDER in ways:
        pieces = _reordered_block(iter(pieces), random)
    if REFORMAT in ways:
        layout = {"{": "\n{ // next step\n", "}": "\n}\n", ";": ";\n"}
        code = [p for p in pieces if p.strip() and not p.startswith(("//", "/*"))]
        pieces = [f"\n{p}" if p.lstrip()[0] == "#" else layout.get(p, f"{p} ") for p in code]
    return "".join(pieces)


def _reordered_block(pieces: Iterator[str], random: Random) -> list[str]:
    """Reads up to the brace that closes the block, and reorders the blocks inside it too."""
    statements: list[list[str]] = []
    current: list[str] = []
    depth = 0
    for piece in pieces:
        current.append(piece)
        depth += (piece == "(") - (piece == ")")
        if piece == "}":
            break
        if piece == "{":
            current += _reordered_block(pieces, random)
        if piece in ("{", ";") and depth == 0:
            statements.append(current)
            current = []
    order = _new_order(list(map(_brace_unit, statements)), random)
    return [piece for n in order for piece in statements[n]] + current


def _brace_unit(statement: list[str]) -> _Unit:
    names = frozenset(filter(str.isidentifier, statement))
    has_block = statement[-1] == "}"
    head = [p for p in statement[: statement.index("{")] if p.strip()] if has_block else []
    words = list(filter(str.isidentifier, head[: head.index("(")])) if "(" in head else []
    is_function = len(words) > 1 and "else" not in words and "=" not in head
    is_fixed = has_block or bool(names & {*_ORDER_MATTERS, "if", "for", "import", "using"})
    return _Unit(names - _NOT_NAMES, is_function, is_fixed)
