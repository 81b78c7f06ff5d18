import pytest

from graph.text.courtesy import has_farewell, is_courtesy


@pytest.mark.parametrize(
    "text",
    [
        "Thanks a lot for your help!",
        "ok",
        "cheers",
        "ta",
        "tysm",
        "пасиб",
        "ok thats all, bye",
        "cool thanks",
        "ok will do",
        "эх, жаль",
        "k thx",
        "ладно пока",
        "👍",
        "thanks, bye",
        "Спасибо вам большое",
        "поняла, до свидания",
    ],
)
def test_thanks_agreement_or_farewell_alone_is_courtesy(text):
    assert is_courtesy(text)


@pytest.mark.parametrize("text", ["", "yes", "ok?", "thanks, but it's broken", "спасибо, жду возврат", "пока нет"])
def test_text_that_may_need_answer_is_not_courtesy(text):
    assert not is_courtesy(text)


@pytest.mark.parametrize("text", ["bye", "no thanks, bye", "see you", "good night", "до встречи", "пока, спасибо"])
def test_farewell_is_recognized(text):
    assert has_farewell(text)
