// A chat view with its messages, composer and reply keyboard. Each panel of the page contains one.
import { encodeFile, postJson } from "./api.js";
import { createElement, renderIfChanged } from "./dom.js";
import { translate } from "./i18n.js";
import { createMessageElements, getMessageSummary } from "./message.js";

const TOAST_TIMEOUT_MS = 3500;
const TOAST_MS_PER_CHARACTER = 20;

export class ChatPane {
  #root;
  #messageElements = new Map();
  #composerContext = null; // { action: "send" or "edit", message } while replying or editing.
  #toastTimer;

  // `openDeskMessage` is called with the message id when the user clicks a link into the desk.
  constructor(root, openDeskMessage) {
    root.append(document.querySelector("#chat-pane-template").content.cloneNode(true));
    this.#root = root;
    this.input = this.getElement("textarea");
    this.actions = {
      openDeskMessage,
      pressButton: (message, data) => this.#postAction("press", { message_id: message.id, text: data }),
      sendCommand: (text) => this.sendMessage(text),
      startReply: (message) => this.#setComposerContext({ action: "send", message }),
      startEdit: (message) => this.#setComposerContext({ action: "edit", message }),
      openImage(url) {
        document.querySelector("#image-dialog img").src = url;
        document.querySelector("#image-dialog").showModal();
      },
    };
    this.#addListeners();
  }

  getElement(selector) {
    return this.#root.querySelector(selector);
  }

  #addListeners() {
    const fileInput = this.getElement("[type=file]");
    this.getElement("form.composer").onsubmit = (event) => {
      event.preventDefault();
      if (this.input.value.trim()) this.#submitComposer([]);
    };
    this.input.onkeydown = (event) => {
      if (event.key === "Escape") this.#setComposerContext(null);
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.input.form.requestSubmit();
    };
    this.input.oninput = () => this.#renderCommandMenu();
    this.getElement(".commands-button").onclick = () => this.setInputText(this.input.value === "/" ? "" : "/");
    this.getElement(".attach-button").onclick = () => fileInput.click();
    this.getElement(".composer-context button").onclick = () => this.#setComposerContext(null);
    fileInput.onchange = () => this.#submitComposer([...fileInput.files]).then(() => (fileInput.value = ""));
  }

  render(chat, threadId, { placeholder, notice }) {
    if (chat?.id !== this.chat?.id || threadId !== this.threadId) {
      this.#scrollToLatest();
      this.#setComposerContext(null);
    }
    Object.assign(this, { chat, threadId });
    this.getElement("form.composer").hidden = !chat;
    this.input.placeholder = this.input.ariaLabel = placeholder;
    Object.assign(this.getElement(".notice"), { textContent: notice ?? "", hidden: !notice });
    this.#renderMessages((chat?.messages ?? []).filter((message) => message.thread_id === threadId));
    this.#renderReplyKeyboard(chat?.reply_keyboard ?? []);
  }

  // Resolves to true if the server accepted the message. An element of `files` may be a promise.
  async sendMessage(text, files = [], { action = "send", message } = {}) {
    this.#scrollToLatest();
    // The user may open another chat while the files are being read.
    const destination = { chat_id: this.chat.id, thread_id: this.threadId };
    const encodedFiles = await Promise.all(files.map(async (file) => encodeFile(await file)));
    return this.#postAction(action, { ...destination, text, message_id: message?.id, files: encodedFiles });
  }

  setInputText(text) {
    this.input.value = text;
    this.input.focus();
    this.#renderCommandMenu();
  }

  #scrollToLatest() {
    this.getElement(".scroll-container").scrollTop = 0; // The container is reversed, so 0 is the bottom.
  }

  async #submitComposer(files) {
    const text = this.input.value.trim();
    const context = this.#composerContext ?? {};
    this.setInputText("");
    this.#setComposerContext(null);
    const isSent = await this.sendMessage(text, files, context);
    if (!isSent && !this.input.value) this.setInputText(text);
  }

  async #postAction(action, fields) {
    try {
      const { toast } = await postJson(action, { chat_id: this.chat.id, thread_id: this.threadId, ...fields });
      this.#showToast(toast);
      return true;
    } catch (error) {
      this.#showToast(error.message);
      return false;
    }
  }

  #showToast(text) {
    if (!text) return;
    const toast = Object.assign(this.getElement(".toast"), { textContent: text, hidden: false });
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => (toast.hidden = true), TOAST_TIMEOUT_MS + TOAST_MS_PER_CHARACTER * text.length);
  }

  #setComposerContext(context) {
    if (this.#composerContext?.action === "edit") this.input.value = "";
    this.#composerContext = context;
    this.getElement(".composer-context").hidden = !context;
    if (!context) return;
    const isEdit = context.action === "edit";
    const heading = createElement("b", {}, translate(isEdit ? "edit" : "reply"));
    this.getElement(".composer-context div").replaceChildren(heading, getMessageSummary(context.message));
    this.setInputText(isEdit ? context.message.text : this.input.value);
  }

  #renderCommandMenu() {
    const prefix = this.input.value;
    const matches = prefix ? this.chat.commands.filter(({ command }) => `/${command}`.startsWith(prefix)) : [];
    const menu = this.getElement(".command-menu");
    menu.hidden = !matches.length;
    menu.replaceChildren(...matches.map(({ command, description }) => {
      const onclick = () => this.setInputText(`/${command} `);
      return createElement("button", { onclick }, createElement("b", {}, `/${command}`), description);
    }));
  }

  #renderReplyKeyboard(buttons) {
    renderIfChanged(this.getElement(".reply-keyboard"), buttons, () => buttons.map((button) => {
      const onclick = () => (button.request_contact ? this.#postAction("share", {}) : this.sendMessage(button.text));
      return createElement("button", { onclick }, button.text);
    }));
  }

  // The messages of an album share one element.
  #renderMessages(messages) {
    const groups = Map.groupBy(messages, (message) => `${this.chat.id} ${message.media_group_id ?? `#${message.id}`}`);
    for (const [key, element] of this.#messageElements) {
      if (!groups.has(key)) element.remove();
    }
    const elements = new Map();
    for (const [key, group] of groups) {
      const direction = group[0].is_from_bot ? "incoming" : "outgoing";
      const element = this.#messageElements.get(key)
        ?? this.getElement(".message-list").appendChild(createElement(`div.message.${direction}`));
      renderIfChanged(element, group, () => createMessageElements(group, this.actions));
      elements.set(key, element);
    }
    this.#messageElements = elements;
    this.getElement(".empty-state").hidden = elements.size > 0;
  }
}
