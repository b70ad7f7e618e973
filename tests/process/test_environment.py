"""scripts/environment.py under an older Python, and with a .venv that an older Python built."""

import ast
import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parent.parent.parent / "scripts"
ENTRY_POINTS = ["environment.py", "start.py", "test.py"]


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_an_older_python_gets_the_version_error(name):
    ast.parse((SCRIPTS / name).read_text(encoding="utf-8"), feature_version=(3, 7))
    program = f"import runpy, sys; sys.version_info = (3, 11, 2); runpy.run_path({name!r})"
    result = subprocess.run([sys.executable, "-c", program], cwd=SCRIPTS, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "Bleedout needs Python 3.15 or newer, but this is 3.11.\n")


@pytest.mark.skipif(os.name == "nt", reason="the fake interpreter needs a shebang line")
@pytest.mark.parametrize(("venv_version", "expected_creations"), [((3, 11), 1), ((3, 14), 1), ((3, 15), 0)])
def test_a_venv_from_an_older_python_is_recreated(monkeypatch, tmp_path, venv_version, expected_creations):
    interpreter = tmp_path / "python"
    interpreter.write_text(
        f"#!{sys.executable}\n"
        "import sys\n"
        f"sys.version_info, sys.modules['pip'] = {venv_version}, sys\n"
        "if sys.argv[1] == '-c':\n"
        "    exec(sys.argv[2])\n"
    )
    interpreter.chmod(0o755)
    monkeypatch.syspath_prepend(SCRIPTS)
    environment = importlib.import_module("environment")
    creations = []
    monkeypatch.setattr(environment, "VENV_DIRECTORY", tmp_path)
    monkeypatch.setattr(environment, "VENV_PYTHON", interpreter)
    monkeypatch.setattr(environment.venv, "create", lambda directory, **options: creations.append(options["clear"]))
    environment.prepare_environment("test")
    assert creations == [True] * expected_creations
