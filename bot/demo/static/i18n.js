// Translations of the page's own texts. The bot's texts are in bot/locales.
const en = {
  tagline: "The real bot, on a Telegram that lives on this computer",
  day: "☀ Day", night: "☾ Night",
  customerTab: "Customer", operatorTab: "Team",
  customerHeading: "What your customer sees", operatorHeading: "What your team sees",
  sampleShop: "Kettle & Lamp", yourShop: "Your shop", bot: "support bot", typing: "typing…",
  customerPlaceholder: "Write as the customer",
  handedOffNotice: "The team has this chat, so the bot is silent. Close the ticket on their side to bring it back.",
  nightNotice: "It is night: customers who need a person are told when the team is back.",
  selectCustomer: "Who is writing?",
  customerTitle: ({ name }) => `You are ${name}`,
  customerDescriptions: {
    two_orders: () => "One order is on its way, and one has arrived.",
    not_shipped: () => "One order, not shipped yet.",
    no_orders: () => "No orders, but knows someone else's number.",
    owner: ({ order_number: number }) => `The owner of order ${number}.`,
    by_phone: () => "Owns whatever orders carry this phone.",
  },
  customerFormTitle: "Be one of your customers",
  customerFormHelp: "Type an order's number to write as its owner, or any phone to write from it.",
  customerFormPlaceholder: "Order or +phone", customerFormSubmit: "Start",
  defaultSuggestions: ({ order_number: number }) => [
    number ? ["status", `Where is my order ${number}?`] : ["find", "Where is my order?"],
    ["faq", "How long does delivery take?"],
    ["refund", number ? `I'd like a refund for order ${number}` : "I'd like a refund"],
    ["human", "I want to talk to a person"],
  ],
  suggestionHints: {
    status: "Checks that the order is yours, then answers",
    find: "Finds the order by your phone",
    faq: "Repeats an answer that the shop approved",
    product: "Gives the price and stock from the catalog",
    refund: "Money waits for an operator's approval",
    photos: "Photos go to the team, with the order",
    cancel: "One press by an operator cancels it",
    change: "One press by an operator changes it",
    stranger: "Someone else's order stays hidden",
    human: "Calls the team at once",
  },
  chats: {
    general: {
      name: "General", description: "The operators' group", placeholder: "Write to the team", chips: ["/queue", "/help"],
      heading: "What needs a person comes here",
      steps: [
        "The bot answers what the orders and documents can prove.",
        "Refunds, complaints and doubts come here, a topic for each customer.",
        "You reply in the topic, and approve money with one press.",
      ],
      text: "Ask for a refund as the customer, then open their topic. As in Telegram, the bot can post here about 20 times a minute.",
    },
    topic: {
      description: "What you write here goes to the customer", placeholder: "Reply to the customer",
      chips: ["Hello! I'm looking into it now.", "/note ", "/close", "/help"],
    },
    admin: {
      name: "Admin's chat", description: "Only you and the bot", placeholder: "Send a command",
      chips: ["/stats", "/graph", "/export", "/help"],
      heading: "Your own chat with the bot", text: "Alerts arrive here. Ask for statistics, the diagram or an export.",
    },
  },
  sources: {
    orders: {
      name: "Orders", sample: "Sample shop", configured: (name) => `${name}, read-only`,
      hint: "Set ORDERS_SOURCE to try your own. The demo never changes them.",
    },
    knowledge: { name: "Documents", sample: "Sample shop", configured: String, hint: "Set KNOWLEDGE_DIR to try your own." },
    models: {
      name: "Models", sample: "None, approved answers only", configured: String, failing: () => "Not answering",
      hint: "With OPENAI_API_KEY set, the bot also writes answers from the documents. Without it, those questions go to the team.",
    },
  },
  nodePathHeading: "The bot's last turn", nodePathEmpty: "Each step that the bot takes will show here.", ms: "ms",
  nodes: {
    triage: "Understand", orders: "Orders", history: "History", policies: "Documents", products: "Products",
    assess: "Enough to go on?",
    ask_client: "Ask the customer", draft: "Write", verify: "Check", gate: "Safe to send?",
    reply: "Reply", review: "Wait for approval", escalate: "Call a person",
  },
  send: "Send", attach: "Attach photos or files", commands: "Commands", dismiss: "Cancel", reply: "Reply", edit: "Edit",
  edited: "edited", photo: "Photo", contact: "Contact", kilobytes: "KB",
  disconnected: "The demo has stopped. Run “deskhand demo” to start it again.",
  tooLarge: "That is too large for the demo.",
  errors: {
    no_order: "There is no such order. A phone starts with + and its country code.",
    no_phone: "That order has no usable phone, so nobody can prove that it is theirs. If its phone lacks a country code, set SHOP_COUNTRY.",
  },
};

const ru = {
  tagline: "Настоящий бот, а Telegram — на этом компьютере",
  day: "☀ День", night: "☾ Ночь",
  customerTab: "Клиент", operatorTab: "Команда",
  customerHeading: "Что видит клиент", operatorHeading: "Что видит ваша команда",
  sampleShop: "Чайник и лампа", yourShop: "Ваш магазин", bot: "бот поддержки", typing: "печатает…",
  customerPlaceholder: "Сообщение",
  handedOffNotice: "Чат ведёт команда, поэтому бот молчит. Закройте обращение в группе операторов, и он снова будет отвечать.",
  nightNotice: "Сейчас ночь: тем, кому нужен человек, бот говорит, когда команда вернётся.",
  selectCustomer: "Кто пишет?",
  customerTitle: ({ name }) => `Вы — ${name}`,
  customerDescriptions: {
    two_orders: () => "Один заказ в пути, другой уже получен.",
    not_shipped: () => "Один заказ, ещё не отправлен.",
    no_orders: () => "Заказов нет, но знает чужой номер.",
    owner: ({ order_number: number }) => `Владелец заказа ${number}.`,
    by_phone: () => "Владелец всех заказов с этим телефоном.",
  },
  customerFormTitle: "Станьте своим клиентом",
  customerFormHelp: "Введите номер заказа, чтобы писать как его владелец, или любой телефон, чтобы писать с него.",
  customerFormPlaceholder: "Заказ или +телефон", customerFormSubmit: "Начать",
  defaultSuggestions: ({ order_number: number }) => [
    number ? ["status", `Где мой заказ ${number}?`] : ["find", "Где мой заказ?"],
    ["faq", "Сколько идёт доставка?"],
    ["refund", number ? `Хочу вернуть деньги за заказ ${number}` : "Хочу вернуть деньги"],
    ["human", "Позовите оператора"],
  ],
  suggestionHints: {
    status: "Проверит, что заказ ваш, и ответит",
    find: "Найдёт заказ по телефону",
    faq: "Повторит ответ, утверждённый магазином",
    product: "Назовёт цену и наличие по каталогу",
    refund: "Возврат денег одобряет оператор",
    photos: "Фото уйдут команде вместе с заказом",
    cancel: "Оператор отменит одним нажатием",
    change: "Оператор изменит адрес одним нажатием",
    stranger: "Чужой заказ останется скрыт",
    human: "Сразу позовёт команду",
  },
  chats: {
    general: {
      name: "Общая тема", description: "Группа операторов", placeholder: "Напишите команде", chips: ["/queue", "/help"],
      heading: "Сюда приходит то, где нужен человек",
      steps: [
        "Бот отвечает на то, что подтверждают заказы и документы.",
        "Возвраты, жалобы и сомнения приходят сюда, у каждого клиента своя тема.",
        "Вы отвечаете в теме, а возврат одобряете одним нажатием.",
      ],
      text: "Попросите возврат как клиент и откройте его тему. Как и в Telegram, бот пишет сюда не чаще 20 раз в минуту.",
    },
    topic: {
      description: "Всё, что вы здесь пишете, уходит клиенту", placeholder: "Ответ клиенту",
      chips: ["Здравствуйте! Уже разбираюсь.", "/note ", "/close", "/help"],
    },
    admin: {
      name: "Чат админа", description: "Только вы и бот", placeholder: "Отправьте команду",
      chips: ["/stats", "/graph", "/export", "/help"],
      heading: "Ваш личный чат с ботом", text: "Сюда приходят оповещения. Запросите статистику, схему или выгрузку.",
    },
  },
  sources: {
    orders: {
      name: "Заказы", sample: "Магазин-пример", configured: (name) => `${name}, только чтение`,
      hint: "Задайте ORDERS_SOURCE, чтобы попробовать свои. Демо их не меняет.",
    },
    knowledge: { name: "Документы", sample: "Магазин-пример", configured: String, hint: "Задайте KNOWLEDGE_DIR, чтобы попробовать свои." },
    models: {
      name: "Модели", sample: "Нет, готовые ответы", configured: String, failing: () => "Не отвечают",
      hint: "С OPENAI_API_KEY бот сам пишет ответы по документам. Без ключа такие вопросы уходят команде.",
    },
  },
  nodePathHeading: "Последний ход бота", nodePathEmpty: "Здесь появится каждый шаг, который сделает бот.", ms: "мс",
  nodes: {
    triage: "Понять", orders: "Заказы", history: "История", policies: "Документы", products: "Товары",
    assess: "Данных хватает?",
    ask_client: "Уточнить", draft: "Написать", verify: "Проверить", gate: "Можно отправить?",
    reply: "Ответить", review: "Ждать одобрения", escalate: "Позвать оператора",
  },
  send: "Отправить", attach: "Прикрепить фото или файлы", commands: "Команды", dismiss: "Отмена", reply: "Ответить", edit: "Изменить",
  edited: "изменено", photo: "Фото", contact: "Контакт", kilobytes: "КБ",
  disconnected: "Демо остановлено. Запустите «deskhand demo» снова.",
  tooLarge: "Для демо этот файл слишком велик.",
  errors: {
    no_order: "Такого заказа нет. Телефон начинается с + и кода страны.",
    no_phone: "В заказе нет пригодного телефона, и доказать, что он ваш, нельзя. Если в телефоне нет кода страны, задайте SHOP_COUNTRY.",
  },
};

const TRANSLATIONS = { en, ru };

// Returns the translation of `key` in the page's language. A translation that is a function is called with `values`.
export function translate(key, values) {
  const translation = TRANSLATIONS[document.documentElement.lang][key];
  return typeof translation === "function" ? translation(values) : translation;
}
