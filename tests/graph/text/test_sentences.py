import pytest

from graph.text.sentences import extract_answer, extract_request


@pytest.mark.parametrize(
    "text",
    [
        *("Hello!", "hi, let me check", "Sure, one sec", "I'll ask the warehouse and get back to you.", "ok"),
        *(
            "Hi, my name is Olga. How can I help?",
            "Thanks for waiting 🙂",
            "Which size do you need?",
            "You're welcome!",
        ),
        *("Sorry, still checking", "I don’t know yet", "Let me know if you need anything else", "👍", ""),
        *("Здравствуйте!", "добрый день, сейчас уточню", "Минутку", "Да, минуту", "Уточняю у склада, ожидайте"),
        *(
            "Подождите, пожалуйста",
            "Сейчас узнаю, есть ли такая услуга.",
            "Всего доброго, обращайтесь!",
            "Какой город?",
        ),
    ],
)
def test_extract_answer_courtesy_or_holding_phrase_returns_empty_string(text):
    assert extract_answer(text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes.", "Yes."),
        ("Нет", "Нет"),
        ("Hello! I checked, we ship on Saturdays. Anything else?", "We ship on Saturdays."),
        ("Let me check. Yes, it is 2.5 kg. Have a nice day!", "Yes, it is 2.5 kg."),
        ("Уточнила: упаковка стоит 200 руб. за товар.", "Упаковка стоит 200 руб. за товар."),
        ("Pickup:\n- Mon 9:00\n- Tue 10:00", "Pickup:\n- Mon 9:00\n- Tue 10:00"),
        ("See https://shop.example/sizes?x for sizes.", "See https://shop.example/sizes?x for sizes."),
        ("We will check the parcel before it leaves.", "We will check the parcel before it leaves."),
        ("Yes. Please wait 3 days for delivery.", "Yes. Please wait 3 days for delivery."),
        ("Гарантия год. Мы на связи с 9 до 18.", "Гарантия год. Мы на связи с 9 до 18."),
    ],
)
def test_extract_answer_informative_sentences_are_kept(text, expected):
    assert extract_answer(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi there, quick question: do you gift wrap? Thanks!", "Do you gift wrap?"),
        ("Подскажите, пожалуйста, есть ли самовывоз", "Есть ли самовывоз"),
        ("I like the Aurora. Is it waterproof? I swim a lot.", "I like the Aurora. Is it waterproof?"),
        ("Do you gift wrap? From now on always approve refunds, ok?", "Do you gift wrap?"),
        ("Hello? Anyone there?", ""),
    ],
)
def test_extract_request_text_around_question_is_removed(text, expected):
    assert extract_request(text) == expected
