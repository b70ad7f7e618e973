"""Test modules share code only through `tests.support`."""

import ast
from pathlib import Path

TESTS_DIRECTORY = Path(__file__).parent


def find_forbidden_imports(source):
    """Return the relative imports in `source`, and its imports from `tests` outside `tests.support`."""
    imported_names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            imported_names.extend(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module_name = "." * node.level + (node.module or "")
            imported_names.extend(f"{module_name}.{alias.name}" for alias in node.names)
    return [name for name in imported_names if name.startswith((".", "tests.")) and name.split(".")[1] != "support"]


def test_shared_code_is_imported_only_from_support():
    for path in TESTS_DIRECTORY.rglob("*.py"):
        assert find_forbidden_imports(path.read_text(encoding="utf-8")) == [], path


def test_import_check_detects_test_module_imports():
    source = "import tests.test_a\nfrom tests import conftest, support\nfrom .test_b import helper"
    assert find_forbidden_imports(source) == ["tests.test_a", "tests.conftest", ".test_b.helper"]
