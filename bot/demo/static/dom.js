// DOM helpers. Strings always become text nodes: nothing on this page is parsed as HTML.
const AVATAR_COLOR_COUNT = 5;
const renderKeys = new WeakMap();

// `selector` is a tag name with optional classes, such as "div.message.incoming". Falsy `children` are skipped.
export function createElement(selector, properties = {}, ...children) {
  const [tagName, ...classNames] = selector.split(".");
  const element = Object.assign(document.createElement(tagName), properties);
  element.classList.add(...classNames);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// Replaces the children of `element` with the result of `createChildren` only if `data` or the language has changed,
// so that focus, typed text and a click in progress survive an update.
export function renderIfChanged(element, data, createChildren) {
  const key = JSON.stringify([document.documentElement.lang, data]);
  if (renderKeys.get(element) === key) return;
  renderKeys.set(element, key);
  element.replaceChildren(...[createChildren()].flat().filter(Boolean));
}

export function createAvatar(name) {
  const words = name.match(/\p{L}+/gu) ?? ["#"];
  const colorIndex = [...words[0]].reduce((sum, letter) => sum + letter.codePointAt(0), 0) % AVATAR_COLOR_COUNT;
  const initials = words.slice(0, 2).map((word) => [...word][0]);
  return createElement(`span.avatar.avatar-color-${colorIndex}`, {}, initials);
}

export function createBotAvatar() {
  return createElement("img.avatar", { src: "logo.svg", alt: "" });
}

export function createTitle(name, subtitle) {
  return createElement("div.title", {}, createElement("b", {}, name), subtitle);
}
