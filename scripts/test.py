"""Runs the tests. Arguments go to pytest."""

import environment

if __name__ == "__main__":
    environment.prepare_environment("test")
    environment.run_python("-m", "pytest", "-q", "--numprocesses=4")
