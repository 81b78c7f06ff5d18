// The customer's panel: the chat, the choice of simulated customer, and suggested messages.
import { loadSamplePhoto, postJson } from "./api.js";
import { ChatPane } from "./chat_pane.js";
import { createAvatar, createBotAvatar, createElement, createTitle, renderIfChanged } from "./dom.js";
import { translate } from "./i18n.js";

const customerDialog = document.querySelector("#customer-dialog");

export class CustomerPanel {
  #selectedId = Number(sessionStorage.customerId);

  constructor(renderPage) {
    this.renderPage = renderPage;
    this.pane = new ChatPane(document.querySelector("#customer-panel .chat-pane"), () => {});
  }

  // Each language has its own sample customers, so with the sample shop the selection is reset.
  handleLanguageChange(state) {
    if (!state.sources.orders) this.#selectedId = sessionStorage.customerId = null;
  }

  render(state) {
    // Unused sample customers of the other language are hidden.
    const customers = state.customers.filter(({ language, messages, suggestions }) =>
      language === state.language || messages.length || !suggestions.length);
    const customer = customers.find(({ id }) => id === this.#selectedId)
      ?? customers.find(({ language }) => language === state.language)
      ?? customers[0];
    this.customer = customer;
    const notice = customer?.is_taken_over ? translate("handedOffNotice") : null;
    this.pane.render(customer, null, { placeholder: translate("customerPlaceholder"), notice });
    this.#renderHeader(customer, state.sources);
    this.#renderSuggestions(customer, state.sources);
    this.#renderCustomerList(customers, customer);
  }

  #renderHeader(customer, sources) {
    const selectorProperties = { title: translate("selectCustomer"), onclick: () => customerDialog.showModal() };
    renderIfChanged(this.pane.getElement("header"), [customer?.name, customer?.is_typing], () => [
      createBotAvatar(),
      createTitle(translate(sources.orders ? "yourShop" : "sampleShop"), translate(customer?.is_typing ? "typing" : "bot")),
      customer && createElement("button.customer-selector", selectorProperties,
        createAvatar(customer.name), createElement("span", {}, customer.name)),
    ]);
  }

  // Shows the unsent suggestions as the empty state of a new chat, and as chips afterwards.
  #renderSuggestions(customer, sources) {
    const sentTexts = new Set(customer?.messages.map((message) => message.text));
    const suggestions = customer ? listSuggestions(customer, sources).filter(([, text]) => !sentTexts.has(text)) : [];
    renderIfChanged(this.pane.getElement(".empty-state"), [customer?.id, suggestions], () =>
      this.#createEmptyState(customer, suggestions));
    const chips = sentTexts.size && !customer.is_taken_over && !customer.reply_keyboard.length ? suggestions : [];
    renderIfChanged(this.pane.getElement(".chips"), chips, () =>
      chips.map(([kind, text]) => this.#createSuggestionButton(kind, text)));
  }

  #createEmptyState(customer, suggestions) {
    if (!customer) return [createElement("h3", {}, translate("customerFormTitle")), ...this.#createCustomerForm()];
    return [
      createElement("h3", {}, translate("customerTitle", customer)),
      createElement("p", {}, describeCustomer(customer)),
      ...suggestions.map(([kind, text]) =>
        this.#createSuggestionButton(kind, text, createElement("small", {}, translate("suggestionHints")[kind]))),
    ];
  }

  #createSuggestionButton(kind, text, hint) {
    const label = createElement("span", {}, kind === "photos" && "📷 ", text);
    return createElement("button", { onclick: () => this.#sendSuggestion(kind, text) }, label, hint);
  }

  #sendSuggestion(kind, text) {
    this.pane.sendMessage(text, kind === "photos" ? ["teapot", "box"].map(loadSamplePhoto) : []);
  }

  #renderCustomerList(customers, selectedCustomer) {
    const createItem = (customer) => createElement("button.list-item",
      { ariaCurrent: String(customer === selectedCustomer), onclick: () => this.#selectCustomer(customer.id) },
      createAvatar(customer.name),
      createTitle(customer.name, describeCustomer(customer)));
    renderIfChanged(document.querySelector("#customer-list"), [customers.map(({ id }) => id), selectedCustomer?.id], () => [
      ...customers.map(createItem),
      ...this.#createCustomerForm(),
    ]);
  }

  #selectCustomer(id) {
    this.#selectedId = sessionStorage.customerId = id;
    customerDialog.close();
    this.renderPage();
  }

  // Returns the help text and the form that creates a customer from an order number or a phone.
  #createCustomerForm() {
    const label = translate("customerFormPlaceholder");
    const input = createElement("input", { placeholder: label, ariaLabel: label, required: true, maxLength: 100 });
    const errorMessage = createElement("p.error-message", { role: "alert" });
    const onsubmit = (event) => {
      event.preventDefault();
      postJson("options", { customer_query: input.value }).then(
        (result) => this.#selectCustomer(result.customer_id),
        (error) => (errorMessage.textContent = error.message));
    };
    const submitButton = createElement("button", {}, translate("customerFormSubmit"));
    return [
      createElement("p", {}, translate("customerFormHelp")),
      createElement("form.customer-form", { onsubmit }, input, submitButton, errorMessage),
    ];
  }
}

function describeCustomer(customer) {
  return translate("customerDescriptions")[customer.description_key](customer);
}

// Returns the [kind, text] pairs to suggest to `customer`.
function listSuggestions(customer, sources) {
  const suggestions = customer.suggestions.length ? customer.suggestions : translate("defaultSuggestions", customer);
  if (!sources.knowledge) return suggestions;
  // The sample questions match only the sample documents, so one of the user's approved questions replaces them.
  const faqSuggestions = sources.approved_question ? [["faq", sources.approved_question]] : [];
  return suggestions.flatMap(([kind, text]) => (kind === "faq" ? faqSuggestions : [[kind, text]]));
}
