"""Structural rules that ruff and the import contracts in pyproject.toml cannot express."""

import ast
from collections import defaultdict
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parent.parent
RULESETS_DIRECTORY = PROJECT_ROOT / "bot/rules/games"
REVISION_PATHS = sorted(PROJECT_ROOT.glob("migrations/versions/*.py"))


def parse_module(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def list_project_imports(path):
    """Return the qualified name of everything that the module at `path` imports from `bot`, at any nesting depth."""
    names = []
    for node in ast.walk(parse_module(path)):
        if isinstance(node, ast.Import):
            names.extend(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names.extend(f"{node.module}.{alias.name}" for alias in node.names)
    return [name for name in names if name.partition(".")[0] == "bot"]


# import-linter cannot check migrations/: it is not a package, and revision file names are not identifiers.
@pytest.mark.parametrize("path", REVISION_PATHS, ids=lambda path: path.stem)
def test_revision_imports_only_frozen_format_modules(path):
    live_imports = {name for name in list_project_imports(path) if not name.startswith("bot.format_upgrades.")}
    assert live_imports <= {"bot.storage.engine.StorageError"}


def test_migration_environment_imports_only_the_schema():
    assert list_project_imports(PROJECT_ROOT / "migrations/env.py") == ["bot.storage.schema.metadata"]


def test_public_class_names_are_unique_outside_ruleset_packages():
    paths_by_class_name = defaultdict(list)
    for path in sorted(PROJECT_ROOT.glob("bot/**/*.py")):
        if path.is_relative_to(RULESETS_DIRECTORY):
            continue
        for node in ast.walk(parse_module(path)):
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                paths_by_class_name[node.name].append(path.relative_to(PROJECT_ROOT).as_posix())

    assert paths_by_class_name["Character"] == ["bot/rules/core/character.py"]
    duplicates = {name: paths for name, paths in paths_by_class_name.items() if len(paths) > 1}
    assert duplicates == {}
