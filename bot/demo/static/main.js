// The entry point: subscribes to the server's state and renders the page.
import { postJson } from "./api.js";
import { CustomerPanel } from "./customer_panel.js";
import { createElement, renderIfChanged } from "./dom.js";
import { translate } from "./i18n.js";
import { OperatorPanel } from "./operator_panel.js";

const PARALLEL_NODES = ["orders", "history", "policies", "products"]; // The branches of the gather subgraph.
const customerPanel = new CustomerPanel(renderPage);
const operatorPanel = new OperatorPanel(renderPage);
let state;
if (sessionStorage.panel) document.body.dataset.panel = sessionStorage.panel;

function renderPage() {
  document.documentElement.lang = state.language;
  document.body.classList.toggle("night", state.is_night);
  for (const element of document.querySelectorAll("[data-i18n]")) {
    renderIfChanged(element, null, () => translate(element.dataset.i18n));
  }
  for (const element of document.querySelectorAll("[data-i18n-label]")) {
    element.title = element.ariaLabel = translate(element.dataset.i18nLabel);
  }
  setToggleValue("#language-toggle", state.language);
  setToggleValue("#night-toggle", state.is_night ? "night" : "day");
  setToggleValue("#panel-tabs", document.body.dataset.panel);
  customerPanel.render(state);
  operatorPanel.render(state);
  const { unreadCount } = operatorPanel;
  Object.assign(document.querySelector("#panel-tabs .badge"), { textContent: unreadCount, hidden: !unreadCount });
  renderSources(state.sources);
  renderNodePath(customerPanel.customer?.node_timings ?? []);
}

function setToggleValue(selector, value) {
  for (const button of document.querySelector(selector).children) button.ariaPressed = String(button.value === value);
}

function addToggleListener(selector, onSelect) {
  for (const button of document.querySelector(selector).children) button.onclick = () => onSelect(button.value);
}

function renderSources(sources) {
  const createItem = ([kind, texts]) => {
    let status = sources[kind] ? "configured" : "sample";
    if (kind === "models" && sources.has_model_error) status = "failing";
    const label = status === "sample" ? texts.sample : texts[status](sources[kind]);
    return createElement(`li.${status}`, { title: texts.hint }, createElement("small", {}, texts.name), label);
  };
  renderIfChanged(document.querySelector("#sources"), sources, () => Object.entries(translate("sources")).map(createItem));
}

function renderNodePath(nodeTimings) {
  const list = document.querySelector("#node-path");
  renderIfChanged(list, nodeTimings, () => {
    if (!nodeTimings.length) return createElement("li.empty", {}, translate("nodePathEmpty"));
    return groupParallelNodes(nodeTimings).map((timings) => {
      const selector = isParallelNode(timings[0]) ? "div.parallel-nodes" : "div";
      return createElement("li", {}, createElement(selector, {}, timings.map(createNodeLabel)));
    });
  });
  list.scrollLeft = list.scrollWidth; // Keeps the last node, which is the outcome, in view.
}

function isParallelNode([nodeName]) {
  return PARALLEL_NODES.includes(nodeName);
}

// Returns one group for each node, except that consecutive parallel nodes share a group.
function groupParallelNodes(nodeTimings) {
  const groups = [];
  for (const [index, timing] of nodeTimings.entries()) {
    if (index > 0 && isParallelNode(timing) && isParallelNode(nodeTimings[index - 1])) groups.at(-1).push(timing);
    else groups.push([timing]);
  }
  return groups;
}

function createNodeLabel([nodeName, milliseconds]) {
  const duration = `${milliseconds < 1 ? "<1" : Math.round(milliseconds)} ${translate("ms")}`;
  return createElement(`span.node.node-${nodeName}`, {},
    createElement("b", {}, translate("nodes")[nodeName] ?? nodeName),
    createElement("small", {}, `${nodeName} · ${duration}`));
}

addToggleListener("#night-toggle", (value) => postJson("options", { is_night: value === "night" }));
addToggleListener("#language-toggle", (language) => {
  sessionStorage.hasSelectedLanguage = true;
  customerPanel.handleLanguageChange(state);
  postJson("options", { language });
});
addToggleListener("#panel-tabs", (panel) => {
  document.body.dataset.panel = sessionStorage.panel = panel;
  renderPage();
});
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = (event) => {
    if (event.target === dialog || dialog.id === "image-dialog") dialog.close();
  };
}

if (!sessionStorage.hasSelectedLanguage && navigator.language.startsWith("ru")) {
  await postJson("options", { language: "ru" });
}
const disconnectedBanner = document.querySelector("#disconnected-banner");
const stateStream = new EventSource("state");
stateStream.onerror = () => (disconnectedBanner.hidden = false);
stateStream.onmessage = ({ data }) => {
  if (!disconnectedBanner.hidden) { // A restarted demo has different chats.
    sessionStorage.removeItem("lastReadMessageIds");
    return location.reload();
  }
  state = JSON.parse(data);
  renderPage();
};
