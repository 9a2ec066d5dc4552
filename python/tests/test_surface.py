"""The package's names and signatures, held to the record in tests/surface. `tools/record-surface` rewrites it."""

import ast
import importlib
import os

from conftest import ROOT

RECORD = ROOT / "tests/surface/python.txt"
# What the signatures' types stand for.
ALIASES = ["Key", "Keys", "Paths", "StrPath", "Text", "Units", "Vector"]


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def outline(node: ast.stmt) -> list[ast.stmt]:
    """What a caller can rely on: signatures and attributes, without bodies, docstrings and private names."""
    nothing = [ast.Expr(ast.Constant(...))]
    if isinstance(node, ast.ClassDef):
        stores = (part for part in ast.walk(node) if isinstance(part, ast.Attribute) and type(part.ctx) is ast.Store)
        attributes = [ast.Expr(ast.Name(name)) for name in sorted({part.attr for part in stores}) if is_public(name)]
        node.body = [*attributes, *(kept for member in node.body for kept in outline(member))] or [*nothing]
        return [node]
    if isinstance(node, ast.FunctionDef) and is_public(node.name):
        node.body = [*nothing]
        return [node]
    return [node] if isinstance(node, ast.Assign | ast.AnnAssign) else []


def definitions(pattern: str) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for path in (ROOT / "python/semlm").glob(pattern):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef):
                found[node.name] = node
            elif isinstance(node, ast.Assign):
                found[ast.unparse(node.targets[0])] = node
    return found


def test_the_python_api_is_as_recorded() -> None:
    private = definitions("_*.py") | definitions("errors.py")
    entries = [(name, private[name]) for name in ALIASES]
    extras = [(f"semlm.{name}", definitions(f"{name}.py")) for name in ("spark", "ctc")]
    for module_name, defined in [("semlm", private), *extras]:
        module = importlib.import_module(module_name)
        assert all(hasattr(module, name) for name in module.__all__)
        entries += [(f"{module_name}.{name}", defined[name]) for name in module.__all__ if name != "__version__"]
    text = "\n".join(f"==== {name}\n{ast.unparse(outline(node)[0])}\n".replace("\n\n", "\n") for name, node in entries)
    if os.environ.get("UPDATE_EXPECT"):
        RECORD.write_text(text)
    assert text == RECORD.read_text(), "if the change is meant, run tools/record-surface"
