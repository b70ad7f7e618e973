import re
from pathlib import Path

import msgspec
import pytest

from benchmarks.scenarios import SCRIPTS, TEARDOWN_SCRIPT
from bot.campaign.model.game import OPEN, SCREEN
from bot.hosting.config import Config
from bot.rules import RULESETS
from scripts import reference

ROOT = Path(__file__).parent.parent


def read_project_file(name):
    return (ROOT / name).read_text(encoding="utf-8")


async def test_the_command_reference_is_current():
    assert read_project_file("docs/commands.md") == await reference.render_reference(), (
        "run python -m scripts.reference"
    )


def test_benchmark_covers_every_command():
    benchmark_text = "".join([*SCRIPTS.values(), TEARDOWN_SCRIPT]).replace("\n", " ")
    commands = re.findall(r"^\| `(/[a-z ]+)`", read_project_file("docs/commands.md"), re.M)
    assert len(commands) > 40
    assert [command for command in commands if f" {command} " not in benchmark_text] == []


@pytest.mark.parametrize("key", RULESETS)
def test_each_setting_is_documented(key):
    assert [
        setting.key
        for setting in RULESETS[key].settings
        if setting.key not in read_project_file(f"docs/rules/{key}.md")
    ] == []
    assert [
        setting.key for setting in (SCREEN, OPEN) if f"`{setting.key}`" not in read_project_file("docs/guide.md")
    ] == []


@pytest.mark.parametrize("page", [".env.example", "docs/hosting.md"])
def test_each_host_setting_is_documented(page):
    assert [
        field.encode_name
        for field in msgspec.structs.fields(Config)
        if field.encode_name not in read_project_file(page)
    ] == []


def test_relative_links_resolve():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", read_project_file(page))]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


SRD_ATTRIBUTION = (
    'This work includes material from the System Reference Document 5.2 ("SRD 5.2") by Wizards of the Coast LLC, '
    "available at https://www.dndbeyond.com/srd. The SRD 5.2 is licensed under the Creative Commons Attribution 4.0 "
    "International License, available at https://creativecommons.org/licenses/by/4.0/legalcode."
)
ORC_NOTICE = (
    "This product is licensed under the ORC License located at the Library of Congress at TX 9-307-067 and available "
    "online at various locations including https://paizo.com/orclicense and others. All warranties are disclaimed as "
    "set forth therein."
)


@pytest.mark.parametrize(("ruleset", "notice"), [("5e", SRD_ATTRIBUTION), ("pf2e", ORC_NOTICE)], ids=["SRD", "ORC"])
def test_licence_notices_are_verbatim(ruleset, notice):
    for path in ("NOTICE", f"docs/rules/{ruleset}.md"):
        assert notice in " ".join(read_project_file(path).split()), path


def test_readme_links_to_every_page():
    readme = read_project_file("README.md")
    pages = [path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")]
    assert [page for page in pages if f"]({page})" not in readme] == []
