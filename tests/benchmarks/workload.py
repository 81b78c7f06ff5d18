"""The assumed workload of a shop: customers' messages, their frequencies, and the fact that each reply must contain."""

from typing import NamedTuple


class TicketTemplate(NamedTuple):
    percent: int  # of all tickets
    intent: str
    text: str  # `{}` is the order's number
    expected_fact: str = ""
    approved_question: str = ""  # the key of the matching entry in APPROVED_ANSWERS
    quoted_product: str = ""  # the name of the product whose price and stock are the whole answer


APPROVED_ANSWERS = {
    "Сколько стоит курьер?": "Курьер по городу стоит 390 рублей, а при заказе от 5000 рублей приедет бесплатно.",
    "Can I pay on delivery?": "Yes, the courier takes cards and cash.",
    "Можно ли примерить перед покупкой?": "Да, курьер подождёт 15 минут, пока вы примеряете.",
    "Do you wrap gifts?": "We do. Tick “Gift wrap” in the basket; it is free.",
}
POLICIES = {
    "Самовывоз": "Заказ ждёт вас на складе 5 дней. Возьмите с собой номер заказа. Продлить хранение можно один раз.",
    "Бонусы": "Бонусы действуют 90 дней. Ими можно оплатить до трети заказа, кроме доставки и товаров со скидкой.",
    "Shipping abroad": "Parcels to Armenia and Georgia take 10 working days. The buyer pays any customs duty.",
    "Warranty": "Electronics carry a warranty of 24 months. It does not cover water, falls or repairs made elsewhere.",
    "Гарантия": "На электронику действует гарантия 24 месяца. Она не покрывает воду, падения и сторонний ремонт.",
    "Returns": "Unused goods can be returned within 14 days of delivery. We refund to the card that paid for them.",
    "Возврат": "Товар без следов использования можно вернуть в течение 14 дней. Деньги придут на ту же карту.",
}
KNOWLEDGE_FILES = {
    "answers.csv": "question,answer\n"
    + "".join(f'"{question}","{text}"\n' for question, text in APPROVED_ANSWERS.items()),
    "policies.md": "".join(f"# {title}\n{text}\n\n" for title, text in POLICIES.items()),
}
CATALOG_CSV = """\
name,sku,color,price,currency,stock,description
Колонка Pebble,PB-1,серый,760,RUB,12,Беспроводная колонка. Играет без зарядки 14 часов.
Колонка Pebble,PB-2,красный,760,RUB,0,Беспроводная колонка. Играет без зарядки 14 часов.
Весы Grain,GR-1,,540,RUB,7,Кухонные весы с чашей. Взвешивают до 5 кг.
Ночник Luna,LN-1,,480,RUB,3,Ночник с тёплым светом и таймером.
Drift keyboard,DR-1,,930,RUB,20,A compact wireless keyboard. It pairs with 3 devices at once.
Anchor charger,AN-1,,610,RUB,9,A wall charger with two ports.
"""

TICKET_TEMPLATES = (
    TicketTemplate(15, "order_status", "Добрый вечер, заказ {} уже отправили?", "TRK{}RU"),
    TicketTemplate(10, "order_status", "Has order {} left the warehouse yet?", "TRK{}RU"),
    TicketTemplate(10, "question", "почём у вас курьер", "стоит 390 рублей", "Сколько стоит курьер?"),
    TicketTemplate(5, "question", "is it ok to pay when it arrives", "takes cards and cash", "Can I pay on delivery?"),
    TicketTemplate(5, "question", "Когда сгорают бонусы, если ими не пользоваться?", "Бонусы действуют 90 дней"),
    TicketTemplate(
        5, "question", "How long would a parcel to Yerevan take?", "Armenia and Georgia take 10 working days"
    ),
    TicketTemplate(5, "question", "Сколько гарантия на то, что в заказе {}?", "действует гарантия 24 месяца"),
    TicketTemplate(5, "question", "How long is the item from order {} covered?", "carry a warranty of 24 months"),
    TicketTemplate(10, "question", "весы Grain в наличии? какая цена", "540", quoted_product="Весы Grain"),
    TicketTemplate(5, "question", "price of the Anchor charger please", "610", quoted_product="Anchor charger"),
    TicketTemplate(5, "question", "Долго играет колонка Pebble без розетки?", "Играет без зарядки 14 часов"),
    TicketTemplate(5, "question", "Can the Drift keyboard switch between devices?", "It pairs with 3 devices at once"),
    TicketTemplate(5, "refund", "Передумала, оформите возврат по заказу {}"),
    TicketTemplate(5, "refund", "These do not fit, please refund order {}"),
    TicketTemplate(5, "human", "Соедините с менеджером"),
)
