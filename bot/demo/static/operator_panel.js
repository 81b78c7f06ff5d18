// The operator's panel: the desk with its topics, and the admin's private chat with the bot.
import { ChatPane } from "./chat_pane.js";
import { createAvatar, createBotAvatar, createElement, createTitle, renderIfChanged } from "./dom.js";
import { translate } from "./i18n.js";
import { getMessageSummary } from "./message.js";

export class OperatorPanel {
  unreadCount = 0;
  #selectedKey = JSON.parse(sessionStorage.threadKey ?? '"general"');
  #lastReadMessageIds = new Map(JSON.parse(sessionStorage.lastReadMessageIds ?? "[]")); // By thread key.
  #lastScrollKey;
  #state;

  constructor(renderPage) {
    this.renderPage = renderPage;
    this.pane = new ChatPane(document.querySelector("#operator-panel .chat-pane"), (messageId) => {
      // An id that matches no message is the id of a topic.
      this.#selectThread(this.#state.desk.messages.find((message) => message.id === messageId)?.thread_id ?? messageId);
    });
  }

  render(state) {
    this.#state = state;
    const threads = listThreads(state);
    const selectedThread = threads.find((thread) => thread.key === this.#selectedKey) ?? threads[0];
    if (this.pane.getElement(".message-area").checkVisibility()) {
      this.#lastReadMessageIds.set(selectedThread.key, selectedThread.messages.at(-1)?.id);
      sessionStorage.lastReadMessageIds = JSON.stringify([...this.#lastReadMessageIds]);
    }
    this.unreadCount = threads.reduce((sum, thread) => sum + this.#countUnread(thread), 0);
    this.#renderThread(selectedThread, state.is_night);
    this.#renderChatList(threads, selectedThread);
  }

  #countUnread(thread) {
    const lastReadId = this.#lastReadMessageIds.get(thread.key) ?? 0;
    return thread.messages.filter((message) => message.is_from_bot && message.id > lastReadId).length;
  }

  #renderThread(thread, isNight) {
    const { pane } = this;
    const texts = translate("chats")[thread.kind];
    const notice = isNight ? translate("nightNotice") : null;
    pane.render(thread.chat, thread.threadId, { placeholder: texts.placeholder, notice });
    renderIfChanged(pane.getElement("header"), thread.name, () => [
      createThreadAvatar(thread),
      createTitle(thread.name, texts.description),
    ]);
    renderIfChanged(pane.getElement(".empty-state"), thread.kind, () => [
      createElement("h3", {}, texts.heading),
      texts.steps && createElement("ol", {}, texts.steps.map((step) => createElement("li", {}, step))),
      createElement("p", {}, texts.text),
    ]);
    renderIfChanged(pane.getElement(".chips"), thread.kind, () => texts.chips.map((text) => {
      // A chip that ends in a space is a prefix for the user to complete.
      const onclick = () => (text.endsWith(" ") ? pane.setInputText(text) : pane.sendMessage(text));
      return createElement("button", { onclick }, text);
    }));
  }

  #renderChatList(threads, selectedThread) {
    const list = document.querySelector("#chat-list");
    const summaries = threads.map((thread) => [thread.name, thread.messages.at(-1), this.#countUnread(thread)]);
    renderIfChanged(list, [selectedThread.key, summaries], () =>
      threads.map((thread) => this.#createListItem(thread, thread === selectedThread)));
    const scrollKey = `${selectedThread.key} ${document.body.dataset.panel}`;
    if (scrollKey !== this.#lastScrollKey) list.querySelector("[aria-current=true]").scrollIntoView({ block: "nearest" });
    this.#lastScrollKey = scrollKey;
  }

  #createListItem(thread, isSelected) {
    const lastMessage = thread.messages.at(-1);
    const subtitle = lastMessage ? getMessageSummary(lastMessage) : translate("chats")[thread.kind].description;
    const unreadCount = this.#countUnread(thread);
    const properties = { ariaCurrent: String(isSelected), onclick: () => this.#selectThread(thread.key) };
    return createElement(`button.list-item.${thread.kind}`, properties,
      createThreadAvatar(thread),
      createTitle(thread.name, createElement("span", {}, subtitle)),
      unreadCount > 0 && createElement("b.badge", {}, String(unreadCount)));
  }

  #selectThread(key) {
    this.#selectedKey = key;
    sessionStorage.threadKey = JSON.stringify(key);
    this.renderPage();
  }
}

// Returns the entries of the chat list: the General topic, each customer's topic, and the admin's chat.
function listThreads({ desk, admin }) {
  return [
    createThread("general", desk),
    ...desk.topics.map(({ id, name }) => createThread("topic", desk, id, name)),
    createThread("admin", admin),
  ];
}

function createThread(kind, chat, threadId = null, name = translate("chats")[kind].name) {
  const messages = chat.messages.filter((message) => message.thread_id === threadId);
  return { kind, chat, threadId, name, messages, key: threadId ?? kind };
}

function createThreadAvatar({ kind, name }) {
  if (kind === "admin") return createBotAvatar();
  return kind === "general" ? createElement("span.avatar.avatar-neutral", {}, "#") : createAvatar(name);
}
