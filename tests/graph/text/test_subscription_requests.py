import pytest

from graph.llm.schemas import TriageInput
from graph.offline.triage import classify_request
from graph.text.request_details import detect_request_detail


def get_offline_detail(text):
    return detect_request_detail(classify_request(TriageInput.from_text(text)).intent, "none", text)


@pytest.mark.parametrize(
    "text",
    [
        "tell me when it ships",
        "следить",
        "Please let me know when order 41000 has shipped",
        "Can you notify me once it's delivered?",
        "could you let me know when it ships?",
        "ping me as soon as there is a tracking number",
        "When you ship it, please message me",
        "can u lmk when it gets delivered",
        "pls msg me wen it ships",
        "отпишитесь когда отправите",
        "keep me posted on my order",
        "Сообщите, когда отправите",
        "напишите мне когда заказ 41000 будет отправлен",
        "дайте знать как только появится трек-номер",
        "Как только отправите, сообщите пожалуйста",
        "уведомите меня о доставке",
        "держите меня в курсе по заказу",
        "напишите как отправите",
    ],
)
def test_request_for_later_message_subscribes(text):
    assert get_offline_detail(text) == "subscribe"


@pytest.mark.parametrize(
    "text",
    [
        "stop notifications",
        "cancel the notifications for order 41000",
        "Don't tell me when it ships",
        "no more updates please",
        "unsubscribe",
        "stop texting me about this order",
        "больше не пишите мне про заказ",
        "хватит мне писать о заказе 41000",
        "отключите уведомления",
        "отмените уведомления по заказу 41000",
        "уведомления больше не нужны",
        "не надо сообщать, когда отправите",
    ],
)
def test_request_to_stop_messages_unsubscribes(text):
    assert get_offline_detail(text) == "unsubscribe"


@pytest.mark.parametrize(
    "text",
    [
        "When does it ship?",
        "Can you tell me when it ships?",
        "tell me when my order will be delivered",
        "let me know when it was shipped",
        "Nobody notified me when it shipped",
        "notify me when it is back in stock",
        "let me know when the refund is sent",
        "unsubscribe me from your newsletter",
        "Any updates on my order?",
        "Подскажите, когда отправите заказ?",
        "сообщите, когда был отправлен заказ",
        "сообщите статус заказа",
        "сообщите, когда появится в наличии",
        "мне не пришло уведомление о доставке",
    ],
)
def test_other_text_changes_no_subscription(text):
    assert get_offline_detail(text) not in ("subscribe", "unsubscribe")


@pytest.mark.parametrize(
    ("text", "expected_intent"),
    [
        ("Change the address of my order and tell me when it ships", "change_order"),
        ("Cancel my order and stop the notifications", "cancel"),
    ],
)
def test_action_beside_subscription_request_keeps_its_intent(text, expected_intent):
    assert classify_request(TriageInput.from_text(text)).intent == expected_intent
