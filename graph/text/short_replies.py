"""Parses short replies that are unambiguous, or that the intent alone does not describe."""

import re

from graph.text.patterns import PHONE

_STATUS_QUESTION = re.compile(r"(?i)\b(?:where|when|status|где|когда|статус)")
_QUESTION = re.compile(r"(?i)\?|\b(?:how|what|why|can|do you|как\w*|сколько|почему|можно|ли)\b")
_OPERATOR_WORD = re.compile(r"human|person|operator|agent|manager|(?:оператор|человек|менеджер)(?:а|у|ом)?")
_REQUEST_FILLER = re.compile(
    r"i|need|want|to|let|me|get|talk|speak|with|an?|the|real|live|please|pls"
    r"|позови(?:те)?|соедини(?:те)?|дай(?:те)?|мне|меня|нужен|хочу|поговорить|с|жив(?:ой|ого|ым)|пожалуйста"
)
# Both a correction and a replacement: a restatement at the start of the text, or a substitution anywhere.
_RESTATEMENT = r"точнее|вернее"
_SUBSTITUTION = r"\b(?:instead|вместо)\b"
_CORRECTION = re.compile(
    rf"(?i)^\W*(?:no|not|sorry|oops|wait|actually|my bad|i meant|нет|не|ой|стоп|{_RESTATEMENT})\b|{_SUBSTITUTION}"
)
_REPLACEMENT = re.compile(
    rf"(?i)(?:^|[,.!\n]) ?(?:no(?:,| the\b)|not (?:the|that|this)\b|нет,|не (?:то|тот|ту|те)\b|{_RESTATEMENT})"
    rf"|{_SUBSTITUTION}|\b(?:meant(?! to)|wrong one|(?:sorry|oops)\W+wrong item|by mistake"
    r"|имела? в виду|я перепутала?|ошиб(?:ся|лась))\b"
)
_ADDITION = re.compile(
    r"(?i)\b(?:also|too|as well|plus|тоже|также|заодно|ещ[её])\b(?!\s+(?:big|small|large|late))|^\W*(?:and|и)\b"
)
_CONSENT = re.compile(
    r"(?i)(?:\W*(?:yes|yeah?|ya|y[eu]p|sure|confirm(?:ed)?|go ahead|do (?:it|that)|send it|please|да|ага|угу"
    r"|подтверждаю|давай(?:те)?|передавайте|пожалуйста)\b){1,4}\W*"
)
_FILLER_WORD = re.compile(
    r"please|pls|plz|hello|hi|hey|anyone|there|you|are|ok|okay|yes|yeah|yep|sure|so|well|and|hm+|um+|wait|sec"
    r"|second|moment|thanks|thank|confirm|пожалуйста|плиз|алл?о|ау|эй|вы|тут|здесь|ну|и|ок|хорошо|да|ага|сейчас|щас"
    r"|секунду|минуту|минутку|жду|спасибо|привет|здравствуйте|подтверждаю"
)
_FUNCTION_WORD = re.compile(
    r"actually|sorry|no|oh|then|just|one|i|ll|ill|m|im|mean|think|will|it|the|anymore|after|all"
    r"|я|нет|ой|ладно|тогда|уже|вс[её]|таки|извините|пожалуй|лучше"
)
_WRONG_NUMBER = re.compile(
    r"(?i)\b(?:wrong (?:order|number|one)|typo|mistyped|не тот (?:номер|заказ)|номер не тот|ошиб(?:ся|лась)"
    r"|перепутала?\b|опечат)(?!.*телефон)"
)
_ADDRESS = re.compile(r"(?=.*\d)(?=.*[^\W\d_]{3})[^?]{8,}", re.DOTALL)
ADDRESS_WORD = (
    r"(?i)\b(?:st|street|road|rd|ave|avenue|lane|drive|blvd|apt|apartment|flat|suite"
    r"|ул|улица|пр|проспект|пер|переулок|шоссе|бульвар|д|дом|кв|квартира|корп|корпус|офис)(?![^\W\d])"
)
# A lead-in ends with a verb or a preposition, or is only an interjection: "New York" and "IT Park" have none.
_ADDRESS_LEAD_IN = (
    r"(?i)^(?:(?:ok(?:ay)?|yes|sure|sorry|oh|please|да|ок|хорошо|извините|пожалуйста|давайте)\b[,.!]? )*"
    r"(?:(?:it['’]?s|(?:it |that )?should be|(?:it|that|(?:(?:the|my) )?(?:\w+ )?(?:one|add?ress)) is"
    r"|(?:(?:send|ship|deliver|change) (?:it )?)?to|вот|это|(?:(?:правильный|верный|новый) )?адрес|правильн(?:ый|о)"
    r"|(?:(?:отправьте|доставьте|поменяйте) )?на)[:,]? )*"
)
_ADDRESS_CLOSING = (
    r"(?i)(?:[,.!]? (?:instead|please|pl[sz]|thanks?(?: you| u| a lot| in advance)?|thx|ty|cheers"
    r"|пожалуйста|пж|плиз|(?:заранее )?спасибо(?: большое)?|спс)){1,3}\W*$"
)
_ORDER_WORD = re.compile(r"(?i)\border|\bзаказ")


def is_operator_request(text: str) -> bool:
    """Return True if `text` only asks for an operator ("operator, please"), so that no model can misclassify it."""
    words = [word for word in re.findall(r"\w+", text.lower()) if not _REQUEST_FILLER.fullmatch(word)]
    return bool(words) and all(map(_OPERATOR_WORD.fullmatch, words))


def is_status_question(text: str) -> bool:
    """Return True if `text` asks where, when or in what status."""
    return bool(_STATUS_QUESTION.search(text))


def is_date_question(text: str) -> bool:
    return bool(re.search(r"(?i)\b(?:when|how (?:long|soon)|когда|как скоро)\b", text))


def is_about_payment(text: str) -> bool:
    return bool(re.search(r"(?i)\b(?:paid|payment|опла[тч]|плат[её]ж)", text))


def has_question_marker(text: str) -> bool:
    """Return True if `text` has a question mark or a question word."""
    return bool(_QUESTION.search(text)) or is_status_question(text)


def remove_question_words(text: str) -> str:
    """Return `text` without the words that make it a question, which say nothing about its subject."""
    return _QUESTION.sub(" ", _STATUS_QUESTION.sub(" ", text))


def is_correction(text: str) -> bool:
    """Return True if `text` replaces something that the customer said before: "no, 41001"."""
    return bool(_CORRECTION.search(text))


def is_replacement(text: str) -> bool:
    """Return True if `text` rejects what the customer said before. An apology may also precede an addition."""
    return bool(_REPLACEMENT.search(text))


def is_addition(text: str) -> bool:
    """Return True if `text` adds to what the customer asked for before: "and the cups too"."""
    return bool(_ADDITION.search(text)) and not (is_correction(text) and is_replacement(text))


def is_consent(text: str) -> bool:
    return bool(_CONSENT.fullmatch(text))


def is_filler(text: str) -> bool:
    """Return True if `text` carries no information: "please", "hello?", "yes"."""
    return all(map(_FILLER_WORD.fullmatch, re.findall(r"(?:one (?=sec|moment))?(\w+)", text.lower())))


def count_content_words(text: str) -> int:
    """Count the words of `text` that are neither filler nor function words."""
    words = re.findall(r"\w+", text.lower())
    return sum(not (_FILLER_WORD.fullmatch(word) or _FUNCTION_WORD.fullmatch(word)) for word in words)


def is_wrong_number(text: str) -> bool:
    """Return True if `text` takes back the order number that the customer typed: "oops, wrong number"."""
    return bool(_WRONG_NUMBER.search(text))


def describes_mistake(clause: str) -> bool:
    """Return True if `clause` reports a mistake ("you sent the wrong one"), unlike the bare "sorry, wrong one"."""
    match = _WRONG_NUMBER.search(clause) or _REPLACEMENT.search(clause)
    return bool(match and count_content_words(clause[: match.start()])) and not is_correction(clause)


def is_phone_number(text: str) -> bool:
    """Return True if `text` is a phone number, with at most a few words around it."""
    return bool(PHONE.search(text)) and len(re.findall(r"\w+", PHONE.sub(" ", text))) <= 4


def is_address_like(text: str) -> bool:
    """Return True if `text`, given in answer to a request for an address, has a word and a number and asks nothing."""
    return bool(_ADDRESS.fullmatch(text.strip())) and not _ORDER_WORD.search(text)


def is_street_address(text: str) -> bool:
    """Return True if `text` is recognizably an address even though none was asked for. A correction is only a part."""
    return is_address_like(text) and bool(re.search(ADDRESS_WORD, text)) and not is_correction(text)


def extract_address(text: str) -> str:
    """Return the address-like `text` on one line, without a lead-in such as "it's" or a closing "please"."""
    return re.sub(_ADDRESS_CLOSING, "", re.sub(_ADDRESS_LEAD_IN, "", " ".join(text.split())))
