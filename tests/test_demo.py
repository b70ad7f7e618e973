"""End-to-end tests of the README's demo, in Chromium with a phone-sized viewport."""

import re
import shutil
import subprocess
import sys

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
EPHEMERAL_LABEL = "Only you can see this"
COUNT_LINES_SCRIPT = """elements => {
  const rectangles = elements.flatMap((element) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    const found = [];
    while (walker.nextNode()) {
      range.selectNode(walker.currentNode);
      if (walker.currentNode.data.trim()) found.push(...range.getClientRects());
    }
    return found;
  });
  let lineCount = 0;
  let lineBottom = -Infinity;
  for (const { top, bottom } of rectangles.sort((first, second) => first.top - second.top)) {
    if ((top + bottom) / 2 < lineBottom) continue;
    lineCount += 1;
    lineBottom = bottom;
  }
  return lineCount;
}"""


@pytest.fixture
def page(request):
    command = [sys.executable, "-m", "bot", "demo", "--no-browser", *getattr(request, "param", ())]
    expect.set_options(timeout=30_000)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo, playwright.sync_playwright() as driver:
        try:
            browser = driver.chromium.launch(executable_path=CHROMIUM)
            page = browser.new_context(viewport={"width": 390, "height": 844}).new_page()
            page.goto(re.search(r"http://\S+", demo.stdout.readline())[0])
            yield page
        finally:
            demo.terminate()


def locate_message(page, text):
    return page.locator(".channel-message").filter(has_text=text).last


def open_channel(page, name):
    with page.expect_navigation(wait_until="load"):
        page.get_by_role("button", name=f"# {name}").click()


def expect_viewer(page, name):
    expect(page.locator("#viewer-picker option:checked")).to_have_text(name)


def select_viewer(page, name):
    page.select_option("#viewer-picker", label=name)
    expect_viewer(page, name)
    expect(page.locator("#channel-composer")).to_be_visible()


def type_command(page, name, /, **options):
    page.fill("#channel-composer-input", f"/{name}")
    page.locator(".command-entry strong").get_by_text(f"/{name}", exact=True).click()
    for option, value in options.items():
        option_input = page.locator(f".command-option-input[data-option={option}]")
        if not option_input.count():
            page.get_by_text(re.compile(r"^\+\d+ (more|options)")).click()
            page.get_by_role("option").get_by_text(option, exact=True).click()
        option_input.fill(value)
        assert option_input.evaluate("box => box.scrollWidth <= box.clientWidth")
    expect(page.locator("#send")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Exit command mode")).to_be_in_viewport(ratio=1)


def expect_response(page, text):
    expect(page.locator("#channel-composer-input")).to_have_value("")
    page.wait_for_function("() => simcordPreview.ready")
    expect(locate_message(page, text)).to_be_in_viewport(ratio=0.9)


def send_command(page, name, /, **options):
    type_command(page, name, **options)
    page.click("#send")
    expect(page.locator("#channel-composer-input")).to_have_value("")
    page.wait_for_function("() => simcordPreview.ready")


def click_button(page, label):
    """Click the newest button with `label`, and wait until the page shows the result."""
    with page.expect_response("**/api/action"):
        page.get_by_role("button", name=label, exact=True).last.click()
    page.wait_for_function("() => simcordPreview.ready && !simcordPreview.pendingAction")


def select_modal_option(page, field_label, option_text):
    page.get_by_role("dialog").get_by_role("combobox", name=field_label).click()
    page.get_by_role("option", name=option_text).click()
    if (apply_button := page.locator(".select-apply")).count():  # only a multiple selection has one
        apply_button.click()


def submit_hit(page, target, *, attack=None, damage=None):
    click_button(page, "Hit")
    select_modal_option(page, "Targets", target)
    if attack:
        select_modal_option(page, "Attack", attack)
    else:
        page.get_by_role("textbox", name="Damage").fill(damage)
    expect(page.get_by_label("End turn")).to_be_checked()
    click_button(page, "Submit")
    expect(page.get_by_role("dialog")).to_have_count(0)


def count_rendered_lines(locator):
    """Return the number of lines that the text of the elements in `locator` occupies, after wrapping."""
    return locator.evaluate_all(COUNT_LINES_SCRIPT)


def test_readme_steps_work_as_gm_and_player(page):
    expect_response(page, "Broken Limb")
    expect(page.locator("#advice")).to_contain_text("Press Hit")
    submit_hit(page, "Torvald", damage="3")
    expect_response(page, "Hit for 3")
    click_button(page, "Next turn")
    click_button(page, "Next turn")
    expect_response(page, "Round 2 ends")
    open_channel(page, "Ambush")
    expect(page.locator("#channel-timeline")).to_contain_text("Wren")
    page.go_back()
    expect_response(page, "Round 2 ends")

    # Click Send while the autocomplete request is in flight.
    intercepted_routes = []
    type_command(page, "hit", damage="30")
    page.route("**/api/action", lambda route: intercepted_routes.append(route), times=1)
    with page.expect_request("**/api/action"):
        page.locator("input[data-option=target]").fill("Torvald")
    page.click("#send")
    intercepted_routes[0].continue_()
    expect_response(page, "Hit for 30")

    page.select_option("#viewer-picker", label="player")
    expect(page.locator("#advice")).to_contain_text("You play Wren")
    expect_response(page, "Hit for 30")
    expect(locate_message(page, "Broken Limb")).to_have_count(0)

    # Enter submits if the suggestion equals the typed value, and an error response clears the composer.
    type_command(page, "down", target="Torvald")
    expect(page.locator(".command-suggestion")).to_contain_text("Torvald")
    page.keyboard.press("Enter")
    expect_response(page, EPHEMERAL_LABEL)

    open_channel(page, "GM screen")
    expect(page.locator("#advice")).to_have_text("Only a GM can open that thread. You are still player.")
    page.reload()
    expect_viewer(page, "player")
    type_command(page, "status")
    page.click("#send")
    expect_response(page, "The Sunken Road")

    second_page = page.context.new_page()
    second_page.goto(page.url.split("?")[0])
    expect_viewer(second_page, "gm")
    open_channel(second_page, "GM screen")
    expect(locate_message(second_page, "For the GM")).to_be_in_viewport()
    page.click("#resume")
    expect_viewer(page, "player")
    expect_response(page, "The Sunken Road")


@pytest.mark.parametrize("page", [("--rules", "5e")], indirect=True)
def test_5e_steps_pick_attack_and_add_monsters(page):
    expect_response(page, "Hit for 12")
    submit_hit(page, "Torvald", attack="Necrotic Sword")
    expect_response(page, "necrotic")
    type_command(page, "hit", target="Torvald")
    page.click("input[data-option=damage]")
    first_suggestion = page.locator(".command-suggestion").first
    expect(first_suggestion).to_contain_text("Zombie")
    first_suggestion.click()
    page.click("#send")
    expect_response(page, "bludgeoning")
    type_command(page, "monster add", monsters="2 wolves")
    page.click("#send")
    expect_response(page, "Wolf 1–2")


def test_scene_runs_in_second_channel(page):
    expect(page.get_by_role("button", name="# crypt")).to_be_in_viewport(ratio=1)
    open_channel(page, "crypt")
    expect(page.locator("#advice")).to_contain_text("/scene start")
    type_command(page, "scene start")
    page.click("#send")
    expect_response(page, "Scene started: crypt")
    type_command(page, "scene add", target="Torvald")
    page.click("#send")
    expect_response(page, "Joins the scene")
    type_command(page, "round")
    page.click("#send")
    expect_response(page, "Round 1 ends")
    open_channel(page, "Fight 1")
    expect(page.locator("#channel-timeline")).to_contain_text("Burning")


def test_player_applies_dice_bot_roll(page):
    expect_response(page, "Hit for")
    select_viewer(page, "friend")
    page.click("#roll")
    total = re.search(r"Total: (\d+)", locate_message(page, "Total").inner_text())[1]
    page.get_by_role("button", name="Apply roll").click()
    modal = page.get_by_role("dialog", name="Apply roll")
    expect(modal.get_by_label("Damage")).to_have_value(total)
    modal.get_by_label("Targets").fill("Goblin 1")
    expect(page.locator("#channel-composer.open")).to_be_attached()  # SimCord drops actions while the page loads
    page.wait_for_function("() => simcordPreview.ready && !simcordPreview.pendingAction")
    click_button(page, "Submit")
    expect(modal).to_have_count(0)
    expect_response(page, "Goblin 1")
    expect(page.locator(".channel-message").last).to_contain_text(total)
    expect_viewer(page, "friend")

    # A cancelled modal does not reopen on reload.
    page.get_by_role("button", name="Apply roll").click()
    modal.get_by_role("button", name="Cancel").click()
    page.reload()
    expect_response(page, "Goblin 1")
    expect(modal).to_have_count(0)


def test_refusal_is_not_covered_and_channel_link_opens_thread(page):
    expect_response(page, "Hit for")
    type_command(page, "hit", damage="banana", target="Torv")
    expect(page.locator(".command-suggestion")).to_contain_text("Torvald")
    page.click("#send")
    expect_response(page, "banana")
    expect(page.locator(".command-popup")).to_be_hidden()

    expect(page.locator("#channel-timeline")).not_to_contain_text("<#")
    with page.expect_navigation(wait_until="load"):
        page.locator(".mention", has_text="#Ambush").last.click()
    expect(page.locator("#switcher [aria-current=true]")).to_have_text("# Ambush")


@pytest.mark.parametrize("page", [("--rules", "5e")], indirect=True)
def test_round_is_played_by_taps_on_short_cards(page):
    expect_response(page, "Hit for 12")
    send_command(page, "fight end")
    expect(page.locator("#advice")).to_contain_text("/fight start")
    send_command(page, "character remove", target="zombies, Wight")
    send_command(page, "heal", target="Wren", amount="full")
    send_command(page, "effect remove", target="Torvald", name="Burning")  # its ticks would add lines
    for member_name, character_name in (("player", "Ilse"), ("friend", "Brann")):
        select_viewer(page, member_name)
        send_command(page, "character add", name=character_name, hp="90")
    select_viewer(page, "gm")
    send_command(page, "board")
    send_command(page, "fight start", monsters="3 goblin warriors, ogre")
    for member_name in ("player", "friend"):
        select_viewer(page, member_name)
        click_button(page, "Join")
    select_viewer(page, "gm")
    click_button(page, "Next turn")

    # Four characters, the goblins and the ogre take six turns. The card of a character's turn pings their player.
    newest_card = page.locator(".channel-message").filter(has_not_text=EPHEMERAL_LABEL).last
    member_names = []
    for _ in range(6):
        ping = re.search(r"@(player|friend)", newest_card.inner_text())
        member_names.append(ping[1] if ping else "gm")
        select_viewer(page, member_names[-1])
        submit_hit(page, "Ogre" if ping else "Brann", damage="4 slashing")
        expect(newest_card).to_contain_text("4 slashing")
        if len(member_names) < 6:  # the last card also ends the round
            assert 2 <= count_rendered_lines(newest_card.locator(".embed-card")) <= 5, newest_card.inner_text()
            assert count_rendered_lines(newest_card.locator(".component-button")) <= 2
        expect(newest_card.locator(".component-button").last).to_be_in_viewport(ratio=1)
    expect(newest_card).to_contain_text("Round 1 ends")
    assert sorted(member_names) == ["friend", "friend", "gm", "gm", "player", "player"]
