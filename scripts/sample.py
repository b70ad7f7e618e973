"""Records the current stored format under tests/storage/formats, as a fixture for later releases."""

import runpy

if __name__ == "__main__":
    runpy.run_module("tests.support.format_samples", run_name="__main__")
