// Makes SimCord's page behave like a chat: Send always submits, and the response is scrolled into view.
const form = document.getElementById("channel-composer");
const input = document.getElementById("channel-composer-input");
const timeline = document.getElementById("channel-timeline");
const simcordSendButton = document.getElementById("send-message");

let isSendPending = false;
let pendingRequestId = null; // of the command that awaits its response
let viewerId = null;
let lastShownMessageId = null;

// SimCord drops a command that is sent while it fetches suggestions, so submission is queued until they arrive.
function requestSend() {
  const page = window.simcordPreview;
  if (["run_command", "send_message", "edit_message"].includes(page.pendingAction?.kind)) return;
  isSendPending = true;
  syncComposer();
}

// In SimCord, Enter always accepts the selected suggestion, even if the input already has that value.
function handleEnterKey(event) {
  const optionInput = event.target;
  if (event.key !== "Enter" || event.isComposing || !optionInput.matches(".command-option-input, .command-chip")) return;
  const selectedSuggestion = form.querySelector(".command-suggestion[aria-selected=true]");
  if (selectedSuggestion && selectedSuggestion.dataset.value !== optionInput.value) return;
  if (!window.simcordPreview.commandPicker.draft.submittable) return;
  event.preventDefault();
  event.stopPropagation();
  requestSend();
}

// Discord requests suggestions when an option gains focus, and SimCord only after a keystroke.
function requestInitialSuggestions({ target: optionInput }) {
  if (!optionInput.matches("[role=combobox]:is([data-option=damage], [data-option=monsters])") || optionInput.value) return;
  optionInput.dispatchEvent(new Event("input", { bubbles: true }));
}

// SimCord treats an error response as a failure, and keeps the command in the composer.
function clearCommand() {
  form.querySelector(".command-context-close").click();
  input.value = "";
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

function showNewestMessage() {
  const newestMessage = timeline.querySelector(".channel-message:last-child");
  if (!newestMessage || newestMessage.dataset.messageId === lastShownMessageId) return;
  lastShownMessageId = newestMessage.dataset.messageId;
  timeline.scrollTop += newestMessage.getBoundingClientRect().top - timeline.getBoundingClientRect().top;
  timeline.dispatchEvent(new Event("scroll")); // synchronously, or SimCord may restore its saved scroll position
}

function syncComposer() {
  const page = window.simcordPreview;
  if (page?.viewerId !== viewerId) form.classList.remove("open"); // the jump below would clear the input
  if (!page?.authorized) return;
  if (page.pendingAction?.kind === "run_command") pendingRequestId = page.pendingAction.requestId;
  if (!page.ready || page.awaitingRevision !== null) return;
  if (page.viewerId !== viewerId) {
    viewerId = page.viewerId;
    lastShownMessageId = null;
    document.getElementById("new-messages").click(); // otherwise the page stays at its initial message
    return;
  }
  form.classList.add("open");
  const hasResponse = pendingRequestId && page.lastAction?.requestId === pendingRequestId && !page.lastAction.rejected;
  pendingRequestId = null;
  if (hasResponse && page.commandPicker.draft) clearCommand();
  showNewestMessage();
  if (isSendPending) {
    isSendPending = false;
    form.requestSubmit();
  }
}

const sendButton = Object.assign(document.createElement("button"), { id: "send", type: "button", textContent: "Send" });
sendButton.onclick = requestSend;
simcordSendButton.after(sendButton);
form.addEventListener("focusin", requestInitialSuggestions);
form.addEventListener("keydown", handleEnterKey, true);

const observer = new MutationObserver(syncComposer);
observer.observe(document.getElementById("preview-app"), { attributeFilter: ["aria-busy"] });
observer.observe(document.getElementById("action-status"), { childList: true });

// Discord keeps a multiple selection when its list closes. SimCord discards it unless Apply is clicked.
function applyOpenSelection({ target }) {
  const openList = document.querySelector(".select-list:not([hidden])");
  if (!openList || openList.contains(target)) return;
  openList.querySelector(".select-apply")?.click();
}
window.addEventListener("pointerdown", applyOpenSelection, true);
