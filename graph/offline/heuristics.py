"""Keyword heuristics for the triage fields other than the intent. `words` is the output of `preprocess_text`."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from graph.offline.classifier import classify_words
from graph.offline.general_questions import PROCEDURE_CONCEPTS
from graph.offline.vocabulary import get_concept_lexicon

# Concept names, here and in the functions, are the groups of data/concepts.toml.
_NON_STATUS_TOPICS = frozenset({"PRICE", "POLICY", "FAULT", "CHANGE", "EXCHANGE", "RETURN", "REFUND", "CANCEL"})
# These say what a message is about, and not what it requests.
_SUBJECT_TOPICS = frozenset({"GOODS", "COLOUR", "DETAIL", "ORDER", "BOUGHT", "GREET", "THANKS"})
_QUESTION_CONCEPTS = frozenset({"may", "doyou", "how", "howlong", "what", "why", "want", "if", "PRICE", "asks"})
_CLAUSE_SEPARATORS = frozenset(
    {"?", "and", "also", "plus", "btw", "but", "и", "а", "но", "еще", "также", "кстати", "заодно"}
)
_ANOTHER_PREFIXES = (
    *("other", "another", "different", "second", "third", "previous", "earlier", "older", "next"),
    *("друг", "втор", "трет", "предыдущ", "прошл", "стар", "следующ"),
)
_ONE_MORE_PHRASES = (("one", "more"), ("еще", "один"), ("еще", "одна"), ("еще", "одному"), ("еще", "одну"))
# The entries of FAULT that say that goods are missing or overdue, and not damaged.
_ABSENCE = (
    r"missing|incomplete|empty|left out|short by|forgot"
    r"|^не ?(?:до|хват|оказал|пол[он]|компл)|пуст|отсутств|забыл|просроч"
)
_REFUND_WORD = r"(?:refund\w*|money|return\b|возврат\w*|деньги|денег|средств\w*)"
_REFUND_STATUS_QUESTION = re.compile(
    rf"(?i)\b(?:where(?:['’]?s| is| are)?|status of|any (?:news|update) (?:on|about)|waiting for) "
    rf"(?:my|the) {_REFUND_WORD}"
    rf"|\bwhen\b[^.?!]{{0,30}}\b(?:my|the) (?:refund|money)|\brefund status|\bbeen refunded"
    rf"|\b(?:refund|money)\b[^.?!]{{0,20}}\b(?:has|have|did)(?:n['’]?t| not) (?:arrive|come|show)"
    rf"|\b(?:have|has|did)(?:n['’]?t| not) (?:got|get|received?|seen) (?:my|the) (?:refund|money)"
    r"|\b(?:did|has|have|is|was) (?:my|the) (?:refund|money) (?:\w+ )?"
    r"(?:go(?:ne)? (?:through|thru|out)|sent|issued|processed|approved|paid|done)\b"
    r"|\b(?:возврат|деньги) (?:уже )?(?:прош[её]л|оформили|одобрили|отправили|перевели|вернули|ушли)(?: уже)?\?"
    rf"|\bstill no (?:refund|money)|\bno (?:refund|money) yet|\b(?:refund|money) (?:not (?:rec|refunded)|still pending)"
    rf"|\b(?:возврата|денег) (?:до сих пор|так и|вс[её] ещ[её]) нет"
    rf"|\bhow long (?:for|till?|until|before|will)\b[^.?!]{{0,30}}\b(?:my|the) (?:refund|money)"
    rf"|\b(?:деньги|средства)\s(?:\w+\s){{0,2}}когда(?:\s(?:верн|прид|поступ|будут|ждать)|\W*$)"
    r"|\bсколько ждать ден[еь]г|\b(?:деньги|средства)\s(?:\w+\s){0,3}(?:вернутся|придут|поступят)\W*$"
    r"|\bwill i get (?:my|the) (?:money|refund)(?: back)?\W*$"
    rf"|\b(?:где|когда|статус|что с)\s(?:\w+\s){{0,3}}?{_REFUND_WORD}"
    rf"|{_REFUND_WORD}\s(?:\w+\s){{0,4}}?не (?:приш|поступ|верну)"
)
# "Can you cancel it?" is a request. These ask about the rules or about what has happened.
_QUESTION_ABOUT_ACTION = re.compile(
    r"(?i)^\W*(?:when|how (?:long|soon)|was|is|has|did|do you|does|what"
    r"|(?:а )?(?:когда|(?:через )?сколько|как долго)|а если|что если)\b|\b(?:after it|later|потом|после)\b.*\?"
    r"|\b(?:возвращаете|меняете|отменили|отмен[её]н)\b"
)


def is_refund_status_question(text: str) -> bool:
    """Return True if `text` asks after a refund that the customer already expects."""
    return bool(_REFUND_STATUS_QUESTION.search(text))


def is_question_about_action(text: str) -> bool:
    """Return True if `text` only asks about an action, as in "was it cancelled?", and does not request one."""
    sentence_count = len(re.findall(r"[.!?\n]+\s*\w", text)) + 1
    return sentence_count == 1 and bool(_QUESTION_ABOUT_ACTION.search(text))


def is_about_own_order(words: Sequence[str]) -> bool:
    """Return True for "my order" or "the kettle I bought", but not for "what if my order is lost"."""
    concepts = _list_concepts(words)
    has_my_order = ("my", "ORDER") in pairwise(map(get_concept_lexicon().find_group, words))
    return (has_my_order or "BOUGHT" in concepts) and "if" not in concepts


def is_general_question(words: Sequence[str]) -> bool:
    """Return True for a question about procedure ("how to cancel an order"), not a request ("cancel the order")."""
    return bool(PROCEDURE_CONCEPTS & set(_list_concepts(words)))


def has_when_or_where_question(words: Sequence[str]) -> bool:
    return bool({"when", "howlong", "where"} & set(_list_concepts(words)))


def has_request_topic(words: Sequence[str]) -> bool:
    """Return True if `words` have a topic that is evidence of an intent. "The blue mug, thanks" has none."""
    return any(concept and concept.isupper() and concept not in _SUBJECT_TOPICS for concept in _list_concepts(words))


def has_goods_name(words: Sequence[str]) -> bool:
    return "GOODS" in _list_concepts(words)


def has_destination(words: Sequence[str]) -> bool:
    """Return True if `words` name a place to deliver to, such as "my office". A date is "moved" too."""
    tags = get_concept_lexicon().tag_words(words)
    return any(concept == "ADDRESS" and phrase not in ("moved", "flat") for phrase, concept in tags)


def has_faulty_goods(words: Sequence[str]) -> bool:
    """Return True if `words` name goods and a fault of theirs that is not negated, other than their absence."""
    tags = list(get_concept_lexicon().tag_words(words))
    return has_goods_name(words) and any(
        concept == "FAULT"
        and not re.search(_ABSENCE, phrase)
        and "not" not in dict(tags[max(0, index - 2) : index]).values()
        for index, (phrase, concept) in enumerate(tags)
    )


def has_shop_topic(words: Sequence[str]) -> bool:
    return bool({"POLICY", "PAY", "SHIPPING", "SHOPPING", "AREA"} & set(_list_concepts(words)))


def is_shipping_question(words: Sequence[str]) -> bool:
    """Return True if `words` mention shipping and not its direction, so that they may be about a return."""
    concepts = set(_list_concepts(words))
    return "SHIPPING" in concepts and concepts.isdisjoint({"RETURN", "EXCHANGE"})


def has_order_reference(words: Sequence[str]) -> bool:
    return bool({"ORDER", "BOUGHT"} & set(_list_concepts(words)))


def is_about_another_order(words: Sequence[str]) -> bool:
    """Return True if `words` switch to a different order: "my other order", "what about the second one"."""
    concepts = list(map(get_concept_lexicon().find_group, words))
    for index, word in enumerate(words):
        if word.startswith(_ANOTHER_PREFIXES) or tuple(words[index - 1 : index + 1]) in _ONE_MORE_PHRASES:
            next_words = words[index + 1 : index + 2]
            is_elliptical = next_words in ([], ["?"], ["one"], ["где"], ["когда"]) and len(words) <= 7
            modifies_order = concepts[index + 1 : index + 2] == ["ORDER"]
            # "I got a different order" reports a problem with the current order.
            is_wrong_delivery = "GOT" in concepts[max(0, index - 3) : index]
            is_item_request = is_elliptical and "send" in words[:index]  # "send the other one"
            if (modifies_order or is_elliptical) and not (is_wrong_delivery or is_item_request):
                return True
    return False


def has_non_status_question(words: Sequence[str]) -> bool:
    """Return True if a reply with only the order status would leave part of `words` unanswered."""
    concepts = _list_concepts(words)
    if "MONEY" in concepts and "ORDER" not in concepts:  # "when will the money come?"
        return True
    for index, concept in enumerate(concepts):
        if concept in _NON_STATUS_TOPICS and {"not", "UNWANTED"}.isdisjoint(concepts[max(0, index - 2) : index + 2]):
            return True
    return any(_is_non_status_question(clause) for clause in _split_clauses(words))


def _list_concepts(words: Sequence[str]) -> list[str | None]:
    return [concept for _, concept in get_concept_lexicon().tag_words(words)]


def _is_non_status_question(clause: Sequence[str]) -> bool:
    concepts = set(_list_concepts(clause))
    if len(clause) < 3 or not concepts & _QUESTION_CONCEPTS or concepts & {"ARRIVE", "TRACK"}:
        return False
    topics = {concept for concept in concepts if concept and concept.isupper()}
    if concepts & {"where", "when", "ORDER"} and topics <= {"ORDER", "GOODS"}:  # "and where is it?"
        return False
    return classify_words(clause) not in ("order_status", "smalltalk", "other")


def _split_clauses(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """Split `words` after a question mark, and before a conjunction or the opening of a question ("do you")."""
    start = 0
    for index, word in enumerate(words):
        if index - start < 2:
            continue
        if word in _CLAUSE_SEPARATORS or _list_concepts(words[index : index + 2])[0] in ("may", "doyou"):
            end = index + 1 if word == "?" else index
            yield words[start:end]
            start = end
    yield words[start:]
