"""Validates every command in the documentation, and runs those in code blocks through SimCord."""

import re
import shlex
import textwrap
from pathlib import Path

import pytest

from bot.cogs.general import iterate_slash_commands
from tests.support.scenario_runner import ScenarioRunner, run_bot

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
CODE_BLOCK_PATTERN = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
OPTION_PATTERN = re.compile(r" ([a-z_]+):(?=\S)")


def build_setup_script(ruleset, wren_hp=12, fortitude_bonus=0):
    return f"""
    gm /campaign start rules:{ruleset}
    gm /character add name:Wren hp:{wren_hp} con:14 fort:{fortitude_bonus} player:@sam
    gm /character add name:Torvald hp:12 con:16 player:@ada
    """


DEFAULT_SETUP_SCRIPT = build_setup_script("5e")
SETUP_SCRIPTS = {
    "docs/guide.md": "",
    **{f"docs/rules/{path.name}": build_setup_script(path.stem) for path in ROOT.glob("docs/rules/*.md")},
    "docs/rules/fortitude.md": build_setup_script("fortitude", fortitude_bonus=3),
    "docs/rules/mixed.md": build_setup_script("mixed", fortitude_bonus=3),
    "docs/rules/archive.md": build_setup_script("archive", wren_hp=3),
}


def find_block_commands(page):
    lines = [line.strip() for _, block in CODE_BLOCK_PATTERN.findall(PAGES[page]) for line in block.splitlines()]
    return [line for line in lines if re.match(r"/[a-z]+( |$)", line)]


def find_inline_commands(page):
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", CODE_BLOCK_PATTERN.sub("", PAGES[page]))]
    return [span for span in spans if re.match(r"/[a-z ]+ [a-z_]+:\S", span)]


def find_markdown_tables(page):
    blocks = CODE_BLOCK_PATTERN.findall(PAGES[page])
    return [textwrap.dedent(block).encode() for language, block in blocks if language == "markdown"]


def parse_command(line):
    command_name, *tokens = OPTION_PATTERN.split(line.removeprefix("/"))
    return command_name, dict(zip(tokens[::2], tokens[1::2], strict=True))


def find_validation_errors(line, commands_by_name):
    command_name, options = parse_command(line)
    if command_name not in commands_by_name:
        yield f"unknown command {command_name!r}"
        return
    parameters = {parameter.display_name: parameter for parameter in commands_by_name[command_name].parameters}
    for name, value in options.items():
        if name not in parameters:
            yield f"unknown option {name!r}"
            continue
        choices = [str(text) for choice in parameters[name].choices for text in (choice.value, choice.name)]
        if parameters[name].type.name == "boolean":
            choices = ["True", "False", "true", "false"]
        if choices and value not in choices:
            yield f"{name}={value!r} is not one of {choices}"


async def run_documented_command(runner, line):
    command_name, options = parse_command(line)
    # The script interpreter expects lowercase booleans.
    arguments = [f"{name}:{'true' if value == 'True' else value}" for name, value in options.items()]
    await runner.run_script(f"gm /{command_name} {shlex.join(arguments)}")
    assert not (runner.get_responses()[0].embeds and runner.was_refused), f"{line}: {runner.response_text}"


@pytest.fixture
async def runner(sqlite):
    async with run_bot(sqlite) as server:
        yield ScenarioRunner(server)


def test_documented_commands_match_command_tree(runner):
    commands_by_name = {command.qualified_name: command for _, command in iterate_slash_commands(runner.server.client)}
    lines = [(page, line) for page in PAGES for line in find_block_commands(page) + find_inline_commands(page)]
    assert len(lines) > 50
    errors = [(page, line, error) for page, line in lines for error in find_validation_errors(line, commands_by_name)]
    assert errors == []


@pytest.mark.parametrize("page", [page for page in PAGES if find_block_commands(page)])
async def test_code_block_commands_run_in_order(runner, page):
    runner.files["wounds.md"] = PAGES["docs/examples/wounds.md"].encode()
    if setup_script := SETUP_SCRIPTS.get(page, DEFAULT_SETUP_SCRIPT):
        await runner.run_script(setup_script)
    for line in find_block_commands(page):
        await run_documented_command(runner, line)


async def test_guide_injury_is_secret_and_bleeds_until_cured(runner):
    runner.files["wounds.md"] = PAGES["docs/examples/wounds.md"].encode()
    for line in find_block_commands("docs/guide.md"):
        await run_documented_command(runner, line)
        if line == "/round":
            await runner.run_script("? Torvald hp=21\nsees gm Split brow\nhidden ada Split brow")
        if line.endswith(" spell"):
            await runner.run_script("? Torvald hp=26 injuries=")


@pytest.mark.parametrize(
    ("table_index", "ruleset", "die_result", "expected_row"),
    [(0, "5e", 1, "Bruised lung"), (0, "5e", 2, "Wrenched elbow"), (0, "5e", 8, "Nothing"), (1, "osr", 3, "Senseless")],
)
async def test_house_rule_tables_import_as_printed(runner, table_index, ruleset, die_result, expected_row):
    runner.files["wounds.md"] = find_markdown_tables("docs/house-rules.md")[table_index]
    await runner.run_script(build_setup_script(ruleset))
    await run_documented_command(runner, "/table import file:wounds.md name:Wounds")
    await runner.run_script(f"gm /table roll name:Wounds dice:{die_result}\nprivate {expected_row}")
