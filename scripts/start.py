"""Runs the bot if DISCORD_TOKEN is set, and the demo otherwise."""

import os
import re
from collections.abc import Mapping

import environment


def select_extras(dotenv_text: str, environment_variables: Mapping[str, str]) -> str:
    """Return the extras that the settings require. python-dotenv is not installed yet, so this parses `.env` itself."""

    def get_setting(name: str) -> str:
        values = re.findall(rf"^[ \t]*(?:export[ \t]+)?{name}[ \t]*=[ \t]*['\"]?([^\s'\"#]*)", dotenv_text, re.M | re.I)
        return environment_variables.get(name, "").strip() or (values[-1] if values else "")

    if not get_setting("DISCORD_TOKEN"):
        return "demo"
    return "postgres" if get_setting("DATABASE_URL").startswith("postgres") else ""


if __name__ == "__main__":
    dotenv_path = environment.PROJECT_ROOT / ".env"
    dotenv_contents = dotenv_path.read_text(encoding="utf-8-sig", errors="replace") if dotenv_path.is_file() else ""
    environment.prepare_environment(select_extras(dotenv_contents, os.environ))
    environment.run_python("-m", "bot", "start")
