// Adds a channel selector, a hint and Apply roll to SimCord's page. The URL holds the channel ID and the viewer's ID (`seat`).
const { channel, seat, key } = document.getElementById("view").dataset;
const picker = document.getElementById("viewer-picker");
const timeline = document.getElementById("channel-timeline");
const requestedChannelId = new URLSearchParams(location.search).get("channel");

const channelBar = Object.assign(document.createElement("nav"), { id: "switcher", ariaLabel: "Channels" });
const advice = Object.assign(document.createElement("p"), { id: "advice", role: "status" });
const resume = Object.assign(document.createElement("button"), { id: "resume", hidden: true });
resume.textContent = "This tab is paused. Continue here";
resume.onclick = () => location.reload();
document.body.prepend(channelBar, advice, resume);
const rollButton = Object.assign(document.createElement("button"), { id: "roll", textContent: "🎲 Roll", onclick: postRoll });
rollButton.title = "Have a dice bot post a roll, to try Apply roll on";
document.getElementById("refresh").after(rollButton);

let isAccessDenied = requestedChannelId !== null && requestedChannelId !== channel;
let channels = [];

function buildQuery(channelId) {
  return new URLSearchParams({ channel: channelId, seat: picker.value || seat });
}

function buildChannelUrl(channelId) {
  return `/open?${buildQuery(channelId)}`;
}

function updateUrl() {
  history.replaceState(null, "", `${buildChannelUrl(channel)}#${key}`); // SimCord reads its key from the fragment
}

async function refreshState() {
  const query = buildQuery(channel).toString();
  const state = await (await fetch(`/state?${query}`)).json();
  if (query !== buildQuery(channel).toString()) return; // the viewer changed during the request
  const viewerName = picker.selectedOptions[0]?.text;
  const text = isAccessDenied ? `Only a GM can open that thread. You are still ${viewerName}.` : state.advice;
  if (viewerName && advice.textContent !== text) advice.textContent = text;
  if (JSON.stringify(state.channels) === JSON.stringify(channels)) return;
  channels = state.channels;
  channelBar.replaceChildren(...channels.map(buildChannelButton));
  channelBar.querySelector("[aria-current=true]")?.scrollIntoView({ inline: "nearest" });
  if (!channels.some((entry) => entry.shown && entry.id === channel)) resume.hidden = false;
}

function pollState() {
  refreshState().catch(() => {}); // the next poll retries
}

async function postRoll() {
  const response = await fetch("/roll", { method: "POST" });
  if (!response.ok) alert(await response.text());
}

// SimCord's page has no context menus, so each message that is not Bleedout's gets a button for Apply roll.
function addApplyRollButtons() {
  let authorName;
  for (const message of timeline.querySelectorAll(".channel-message")) {
    authorName = message.querySelector(".message-author")?.textContent ?? authorName; // consecutive messages share a header
    if (!authorName || authorName === "Bleedout" || message.querySelector(".apply-roll")) continue;
    const button = Object.assign(document.createElement("button"), { className: "apply-roll", textContent: "Apps › Apply roll" });
    button.onclick = () => location.assign(`${buildChannelUrl(channel)}&roll=${message.dataset.messageId}`);
    const isScrolledToEnd = timeline.scrollHeight - timeline.scrollTop - timeline.clientHeight < 2;
    message.append(button);
    if (isScrolledToEnd) timeline.scrollTop = timeline.scrollHeight;
  }
}

function openChannelLink({ target }) {
  const linkedChannel = target.matches(".mention") && channels.findLast(({ name }) => `#${name}` === target.textContent);
  if (linkedChannel) location.assign(buildChannelUrl(linkedChannel.id));
}

function buildChannelButton({ id, name }) {
  const button = document.createElement("button");
  button.textContent = `# ${name}`;
  button.ariaCurrent = id === channel;
  button.onclick = () => location.assign(buildChannelUrl(id));
  return button;
}

// Add the viewer's ID, which SimCord's page omits, and detect that another tab has switched the channel.
const originalFetch = window.fetch;
window.fetch = async (path, options) => {
  if (path === "/api/pages") options = { ...options, body: JSON.stringify({ viewer_id: seat }) };
  const response = await originalFetch(path, options);
  if ([401, 410].includes(response.status)) resume.hidden = false;
  return response;
};

picker.addEventListener("change", () => {
  isAccessDenied = false;
  updateUrl();
});
new MutationObserver(pollState).observe(picker, { childList: true });
new MutationObserver(addApplyRollButtons).observe(timeline, { childList: true, subtree: true });
timeline.addEventListener("click", openChannelLink);
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
window.addEventListener("focus", async () => {
  await refreshState();
  if (!resume.hidden) location.reload();
});

updateUrl();
pollState();
setInterval(pollState, 1000);
