"""Creates `.venv` and installs the project into it, using only the standard library.

Run as a script, it also installs the tools of .ci/run. Importing it exits if Python is too old, so it and the scripts
that import it use only Python 3.7's syntax.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import NoReturn

MINIMUM_VERSION = (3, 15)
if sys.version_info < MINIMUM_VERSION:
    sys.exit("Bleedout needs Python {}.{} or newer, but this is {}.{}.".format(*MINIMUM_VERSION, *sys.version_info[:2]))

PROJECT_ROOT = Path(__file__).resolve().parent.parent
VENV_DIRECTORY = PROJECT_ROOT / ".venv"
VENV_PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def is_venv_usable() -> bool:
    """Return whether `.venv` has pip and a Python of at least `MINIMUM_VERSION`."""
    check_source = f"import pip, sys; sys.exit(sys.version_info < {MINIMUM_VERSION})"
    try:
        return subprocess.call([VENV_PYTHON, "-c", check_source], stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def prepare_environment(extras: str) -> None:
    """Install the project with `extras`, unless the requirements, project path and Python version are unchanged."""
    requirements = b"".join((PROJECT_ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    fingerprint = hashlib.sha256(requirements + bytes(PROJECT_ROOT) + bytes(sys.version_info[:2])).hexdigest()
    fingerprint_path = VENV_DIRECTORY / f"installed-{extras}"
    if VENV_PYTHON.exists() and fingerprint_path.exists() and fingerprint_path.read_text() == fingerprint:
        return
    print("Installing into .venv. This takes a minute, the first time.", flush=True)
    try:
        if not is_venv_usable():
            venv.create(VENV_DIRECTORY, with_pip=True, clear=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError):
        sys.exit("Could not make .venv. On Debian or Ubuntu, install the python3-venv package first.")
    requirement = f".[{extras}]" if extras else "."
    pip_arguments = ["install", "--quiet", "--disable-pip-version-check", "-c", "constraints.txt", "-e", requirement]
    if subprocess.call([VENV_PYTHON, "-m", "pip", *pip_arguments], cwd=PROJECT_ROOT):
        sys.exit("The installation failed: see pip's message above.")
    fingerprint_path.write_text(fingerprint)


def run_python(*arguments: str) -> NoReturn:
    os.chdir(PROJECT_ROOT)
    command = [str(VENV_PYTHON), *arguments, *sys.argv[1:]]
    if os.name != "nt":
        os.execv(VENV_PYTHON, command)  # so that signals reach the program itself
    try:
        sys.exit(subprocess.call(command))
    except KeyboardInterrupt:
        sys.exit(0)


if __name__ == "__main__":
    prepare_environment("dev")
