"""The compiled modules' type information is written by hand."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

from visemic import _kernels


def public(names):
    return {name for name in names if not name.startswith("_")}


def declared(scope):
    """Return the functions, classes and attributes that a stub's module or class defines."""
    definitions = (ast.FunctionDef, ast.ClassDef)
    nodes = {node.name: node for node in scope.body if isinstance(node, definitions)}
    return nodes | {node.target.id: node for node in scope.body if isinstance(node, ast.AnnAssign)}


@pytest.mark.parametrize("name", [found.name for found in pkgutil.iter_modules(_kernels.__path__)])
def test_a_stub_names_exactly_what_its_module_has(name):
    module = import_module(f"visemic._kernels.{name}")
    stub = declared(ast.parse(Path(module.__file__).with_name(f"{name}.pyi").read_text()))
    assert public(stub) == public(vars(module))
    for title in public(stub):
        if isinstance(stub[title], ast.ClassDef):
            kind = getattr(module, title)
            assert public(vars(kind)) <= public(declared(stub[title])) <= set(dir(kind)), title
