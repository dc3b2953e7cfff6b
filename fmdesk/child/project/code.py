"""A project's files in the scratch folder, and how its modules are compiled there."""

import ast
import base64
import importlib.machinery
import os
import sys
import types
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from .. import scratch

Function = ast.FunctionDef | ast.AsyncFunctionDef
Edit = Callable[[str, ast.Module], None]
"""Takes a file's name in the project, and changes its syntax tree."""


class Checkout:
    def __init__(self, files: Mapping[str, str], import_folders: Sequence[str]) -> None:
        """`files` are in base 64. Afterwards the process is as `python -m pytest` would be in their root."""
        self.scratch = os.path.realpath(scratch.own_folder())
        self.root = os.path.join(self.scratch, "project", "")
        for folder in {"", *map(os.path.dirname, files)}:
            os.makedirs(self.root + folder, exist_ok=True)
        for name, data in files.items():
            with open(self.root + name, "wb") as file:
                file.write(base64.b64decode(data))
        # So that pytest looks no further up for its settings.
        with open(os.path.join(self.scratch, "pytest.ini"), "w"):
            pass
        os.mkdir(home := os.path.join(self.scratch, "home"))
        os.mkdir(temporary := os.path.join(self.scratch, "tmp"))
        os.environ.update(HOME=home, USERPROFILE=home, TMPDIR=temporary, USER="user", PATH=os.defpath)
        os.chdir(self.root)
        sys.dont_write_bytecode = True
        paths = [os.path.normpath(self.root + one) for one in import_folders]
        sys.path[:0] = paths = [one for one in paths if os.path.isdir(one)]
        _forget_installed({name.removesuffix(".py") for path in paths for name in os.listdir(path)})

    def name_of(self, path: str) -> str | None:
        """None for a file that is not the project's."""
        return path[len(self.root) :].replace(os.sep, "/") if path.startswith(self.root) else None

    def edit_on_import(self, edits: Mapping[str, Sequence[Edit]]) -> None:
        """Python's own loader is changed, because pytest and projects load modules in several ways."""
        loader: Any = importlib.machinery.SourceFileLoader
        compile_plainly = loader.source_to_code

        def source_to_code(own: Any, data: Any, path: Any, *more: Any, **options: Any) -> types.CodeType:
            name = self.name_of(os.path.abspath(path))
            if name is None or name not in edits:
                return compile_plainly(own, data, path, *more, **options)  # type: ignore[no-any-return]
            module = ast.parse(data, path)
            for edit in edits[name]:
                edit(name, module)
            return compile(module, path, "exec", dont_inherit=True)

        loader.source_to_code = source_to_code

    def keep_from_pytest(self, names: Collection[str]) -> None:
        """pytest compiles by itself any file that it is given, even a module that only has doctests."""

        def find_spec(module: str, path: Any = None, target: Any = None) -> Any:
            spec = importlib.machinery.PathFinder.find_spec(module, path)
            return spec if spec and self.name_of(spec.origin or "") in names else None

        finder: Any = types.SimpleNamespace(find_spec=find_spec)
        sys.meta_path[:0] = [finder] if names else []


def _forget_installed(names: set[str]) -> None:
    """pytest is imported ahead. If the project is one of the packages that came with it, that is undone."""
    if (names & sys.modules.keys()) - sys.stdlib_module_names - {"__main__"}:
        for name in list(sys.modules):
            if name.partition(".")[0] not in (*sys.stdlib_module_names, "__main__", "fmdesk_child"):
                del sys.modules[name]


def documented(node: ast.AST, name: str = "") -> Iterator[tuple[str, ast.Module | ast.ClassDef | Function]]:
    """All that may have a doctest, by dotted name. A name that is defined again gets a plus."""
    if isinstance(node, ast.Module | ast.ClassDef | Function):
        yield name, node
    seen: set[str] = set()
    for child in () if isinstance(node, Function) else ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef | Function):
            own = f"{name}.{child.name}"
            while own in seen:
                own += "+"
            seen.add(own)
            yield from documented(child, own)
        elif isinstance(child, ast.stmt):
            yield from documented(child, name)


def with_docstrings(docstrings: Mapping[str, str]) -> Edit:
    """Doctests are tests, and so are the same for every version. No line moves."""

    def edit(name: str, module: ast.Module) -> None:
        for dotted, node in list(documented(module)):
            if dotted in docstrings and node.body:
                text = ast.copy_location(ast.Constant(docstrings[dotted]), node.body[0])
                has_one = ast.get_docstring(node, clean=False) is not None
                node.body[:has_one] = [ast.copy_location(ast.Expr(text), text)]

    return edit
