// Renders a message or an album. `actions` holds the ChatPane callbacks that clicks invoke.
import { createElement } from "./dom.js";
import { translate } from "./i18n.js";

const ENTITY_SELECTORS = {
  bold: "b", italic: "i", underline: "u", strikethrough: "s", code: "code", pre: "pre", spoiler: "span.spoiler",
  blockquote: "blockquote",
};
const LINK_OR_COMMAND_PATTERN = /(https?:\/\/[^\s<>]*[^\s<>.,;:!?)]|(?<=^|\s)\/[a-z_]+\b(?!\/))/;

function createLink(url, children, actions) {
  const deskMatch = url.match(/^https:\/\/t\.me\/c\/(?:\d+\/)+(\d+)$/);
  if (deskMatch) {
    return createElement("button.link", { onclick: () => actions.openDeskMessage(Number(deskMatch[1])) }, children);
  }
  if (!/^https?:\/\/(?!t\.me\/)/.test(url)) return createElement("span.mention", {}, children);
  return createElement("a", { href: url, target: "_blank", rel: "noreferrer" }, children);
}

// Splits `text` into strings and clickable URLs and commands.
function linkifyText(text, actions) {
  return text.split(LINK_OR_COMMAND_PATTERN).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part[0] !== "/") return createLink(part, part, actions);
    return createElement("button.link", { onclick: () => actions.sendCommand(part) }, part);
  });
}

function createEntityElement(type, children) {
  if (type !== "expandable_blockquote") return createElement(ENTITY_SELECTORS[type] ?? "span", {}, children);
  const onclick = () => element.classList.toggle("expanded");
  const element = createElement("blockquote.collapsible", { onclick }, createElement("div", {}, children));
  return element;
}

// Returns the nodes for `text` between `rangeStart` and `rangeEnd`, with `entities` applied. Literal text is not
// linkified. Entity offsets count UTF-16 code units, as JavaScript string indices do.
function formatRange(text, entities, rangeStart, rangeEnd, actions, isLiteral = false) {
  const formatSlice = (start, end) => (isLiteral ? [text.slice(start, end)] : linkifyText(text.slice(start, end), actions));
  const nodes = [];
  let offset = rangeStart;
  for (const [index, entity] of entities.entries()) {
    const start = Math.max(entity.offset, offset);
    const end = Math.min(entity.offset + entity.length, rangeEnd);
    if (start >= end) continue;
    const hasLiteralContent = isLiteral || ["code", "pre", "text_link"].includes(entity.type);
    const children = formatRange(text, entities.slice(index + 1), start, end, actions, hasLiteralContent);
    const element = entity.url ? createLink(entity.url, children, actions) : createEntityElement(entity.type, children);
    nodes.push(...formatSlice(offset, start), element);
    const isBlock = /blockquote|^pre$/.test(entity.type);
    offset = isBlock && text[end] === "\n" ? end + 1 : end; // A block element already ends the line.
  }
  return [...nodes, ...formatSlice(offset, rangeEnd)];
}

function createAttachmentContent(icon, name, details) {
  return [createElement("span.avatar", {}, icon), createElement("div", {}, createElement("b", {}, name), details)];
}

function createAttachment({ kind, file, contact }, actions) {
  if (contact) {
    return createElement("div.attachment", {}, createAttachmentContent("☎", contact.first_name, `+${contact.phone_number}`));
  }
  if (!file) return null;
  const url = `files/${file.id}`;
  const preview = createElement("button.image-preview", { onclick: () => actions.openImage(url) },
    createElement("img", { src: url, alt: translate("photo") }));
  if (kind === "photo") return preview;
  const size = `${Math.ceil(file.size / 1024)} ${translate("kilobytes")}`;
  const downloadLink = createElement("a.attachment", { href: url }, createAttachmentContent("↓", file.name, size));
  return file.name.endsWith(".png") ? createElement("div", {}, preview, downloadLink) : downloadLink;
}

function createInlineButton(message, { text, style, url, callback_data }, actions) {
  if (url) return createLink(url, text, actions);
  const element = createElement(style ? `button.${style}` : "button", {}, text);
  element.onclick = async () => {
    element.disabled = true;
    await actions.pressButton(message, callback_data);
    element.disabled = false;
  };
  return element;
}

function createActionButton(labelKey, icon, onclick) {
  return createElement("button", { title: translate(labelKey), ariaLabel: translate(labelKey), onclick }, icon);
}

// Returns the bubble and the inline keyboard rows for `messages`, which is one message or the messages of an album.
export function createMessageElements(messages, actions) {
  const message = messages.find(({ text }) => text) ?? messages[0];
  const entities = message.entities.toSorted((left, right) => left.offset - right.offset || right.length - left.length);
  const time = new Date(message.date * 1000).toLocaleTimeString(document.documentElement.lang, { timeStyle: "short" });
  const attachments = messages.map((item) => createAttachment(item, actions)).filter(Boolean);
  const isOutgoing = !message.is_from_bot;
  const bubble = createElement("div.bubble", {},
    message.quote && createElement("div.quote", {}, message.quote),
    attachments.length > 0 && createElement(attachments.length > 1 ? "div.media.album" : "div.media", {}, attachments),
    createElement("div.message-text", {},
      formatRange(message.text, entities, 0, message.text.length, actions),
      message.reaction && createElement("span.reaction", {}, ` ${message.reaction}`),
      createElement("time", {}, message.edit_count && isOutgoing ? `${translate("edited")} ${time}` : time)),
    createElement("div.message-actions", {},
      createActionButton("reply", "↩", () => actions.startReply(message)),
      isOutgoing && message.text && createActionButton("edit", "✎", () => actions.startEdit(message))));
  const keyboardRows = message.buttons.map((row) =>
    createElement("div.inline-keyboard", {}, row.map((button) => createInlineButton(message, button, actions))));
  return [bubble, ...keyboardRows];
}

export function getMessageSummary(message) {
  return message.text.split("\n")[0] || message.file?.name.replace(/^file$/, translate("photo")) || translate("contact");
}
