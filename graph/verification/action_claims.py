"""Extracts claims that an action was or will be taken. A draft has no effects, so the evidence must show the action."""

import re
from collections.abc import Iterator

from graph.domain.order import Order
from graph.verification.assertions import find_assertions, split_sentences
from graph.verification.claim import Claim, Fact

_WE_DID = r"(?:I|we)(?:['’]ve| have)?(?: (?:just|already|now))?"
_I_WILL = r"(?:I(?:['’]ll| will|['’]m| am)(?: now| going to)?|let me)"
_WAS = r"(?:(?:has|have)(?: now| already)? been|was|is now)"
_STAFF = r"(?:team|colleagues?|operators?|agents?|managers?|specialists?|support|staff|someone|human|person)"
_STAFF_RU = r"(?:оператор|коллег|специалист|менеджер|сотрудник|поддержк|команд|человек)\w*"
_OTHER_AUXILIARY = rf"(?:we(?:['’]ll| will|['’]re| are)|{_WAS}|will be|(?:is|are) being)"
_HAND_OVER = r"pass|forward|transferr?|connect|hand(?!l)|referr?|rout|flagg?|ask|notif[iy]|alert|contact|check|put"
_HAND_OVER_RU = (
    r"(?:переда(?:л[аи]?|м|дим|ю|[её]м|н[оа]?)|пере(?:вожу|веду|в[её]л[аи]?)|(?:пере|под)ключ(?:аю|у|ил[аи]?)"
    r"|(?:пере)?направ(?:лю|ляю|ил[аи]?)|соедин(?:яю|ю)|уточн(?:ю|им|яю)|(?:по)?зову|позвал[аи]?|спрошу|приглашу)"
)
_WILL_ANSWER_RU = r"(?:ответ[ия]т|подключ[ия]тся|займ[её]тся|разбер[её]тся|напиш[еу]т)"
_FEW_WORDS = r"(?: [^\s,]+){0,4}?"


def _build_verb_pattern(stems: str) -> str:
    """Return a pattern for "we have <verb>ed" and "I will <verb>". The present tense, "we <verb>", states a policy."""
    return rf"(?:{_WE_DID} (?:{stems})ed|{_I_WILL} (?:{stems})\w*)"


_PATTERNS_BY_ACTION = {
    "refunded": rf"{_build_verb_pattern('refund')}"
    rf"|{_build_verb_pattern('issu|approv|process|initiat')}{_FEW_WORDS} refund"
    rf"|your{_FEW_WORDS} refund{_FEW_WORDS} {_WAS} (?:issued|approved|processed|initiated|sent)"
    r"|(?:has|have) been refunded"
    rf"|(?:оформил[аи]?|оформлю|одобрил[аи]?){_FEW_WORDS} возврат|"
    rf"(?:вернул[аи]?|верну){_FEW_WORDS} (?:деньги|средства)"
    rf"|возврат{_FEW_WORDS} (?:оформлен|одобрен|выполнен)|(?:деньги|средства){_FEW_WORDS} возвращены",
    "cancelled": rf"{_build_verb_pattern('cancell?')}|(?:your order|order #?\d\S*|it) {_WAS} cancell?ed"
    rf"|(?:отменил[аи]?|отменю){_FEW_WORDS} заказ|заказ{_FEW_WORDS} отмен[её]н",
    "changed": rf"{_build_verb_pattern('chang|updat')}{_FEW_WORDS} (?:address|order)"
    rf"|address {_WAS} (?:changed|updated)|"
    rf"(?:изменил[аи]?|изменю){_FEW_WORDS} (?:адрес|заказ)|адрес{_FEW_WORDS} измен[её]н",
    # No record shows any of these.
    "performed": rf"{_build_verb_pattern('open|fil|rais|submitt?|creat|start')}{_FEW_WORDS} "
    r"(?:claim|trace|investigation|return|exchange)"
    rf"|{_build_verb_pattern('appl[iy]|add')}{_FEW_WORDS} (?:code|discount|coupon)|{_build_verb_pattern('reserv')}"
    rf"|(?:{_WE_DID}|{_I_WILL}) (?:re)?(?:sent|shipped|sending){_FEW_WORDS} replacement"
    rf"|(?:code|discount|coupon)(?: \S+)? {_WAS} applied"
    rf"|(?:подал|открыл|создал|оформил)[аи]?{_FEW_WORDS} (?:заявку|розыск|претензию|обмен|замену)"
    r"|(?:промокод|скидка)(?: \S+){0,2} примен[её]на?|за(?:резервировал|бронировал)[аи]?",
    "guaranteed": r"(?:is|are) guaranteed to|(?:I|we) (?:guarantee|promise)|гарантиру(?:ю|ем)|гарантированно",
    "escalated": rf"{_build_verb_pattern('escalat')}|{_OTHER_AUXILIARY} escalat\w+"
    rf"|(?:{_build_verb_pattern(_HAND_OVER)}|{_OTHER_AUXILIARY} (?:{_HAND_OVER})\w*|{_WE_DID} sent)"
    rf"(?: [^\s,]+){{0,8}}? {_STAFF}"
    rf"|(?:transferring|connecting|passing|handing) (?:you|this){_FEW_WORDS} {_STAFF}"
    rf"|{_HAND_OVER_RU}(?: [^\s,]+){{0,6}}? {_STAFF_RU}",
    "will_contact": rf"(?:{_STAFF}|I|we)(?:['’]ll| will) (?:contact you|be in touch|get back to you|reach out)"
    rf"|{_STAFF}(?:['’]ll| will)(?: now| soon)? (?:reply|respond|answer|join|take (?:over|it)|look into|follow up)"
    r"|свяж(?:усь|емся|ется|утся) с вами|с вами свяж\w+"
    rf"|{_STAFF_RU}{_FEW_WORDS} {_WILL_ANSWER_RU}|{_WILL_ANSWER_RU}{_FEW_WORDS} {_STAFF_RU}",
}
_ACTION = re.compile(r"(?i)\b(?:" + "|".join(f"({pattern})" for pattern in _PATTERNS_BY_ACTION.values()) + r")\b")
_HANDOFF_FACTS: set[Fact] = {("action", "escalated"), ("action", "will_contact")}
# The only actions that a passage can support are the shop's standing promises.
_PROMISES_BY_ACTION = {
    "will_contact": re.compile(r"(?i)contact you|in touch|call you|\bre(?:ply|plies|spond)|свяж|звон|ответим|отвечаем"),
    "guaranteed": re.compile(r"(?i)guarantee|гарантир"),
}


def extract_action_claims(text: str) -> Iterator[Claim]:
    """Yield a claim for each action in `text`, unless it is negated or conditional: "once it has been refunded"."""
    for sentence in split_sentences(text):
        for match in find_assertions(_ACTION, sentence):
            action = list(_PATTERNS_BY_ACTION)[(match.lastindex or 1) - 1]
            yield Claim("action", match[0], {("action", action)}, set())


def is_handoff_claim(claim: Claim) -> bool:
    """Return True if `claim` tells the customer that an operator has the request or will respond."""
    return not _HANDOFF_FACTS.isdisjoint(claim.interpretations)


def build_order_action_facts(order: Order) -> set[Fact]:
    """Return the actions that `order` records: its status, and a refund if it has one."""
    facts: set[Fact] = {("action", order.status)}
    if order.refunded or order.refunds or order.payment_status in ("refunded", "partially_refunded"):
        facts.add(("action", "refunded"))
    return facts


def extract_promise_facts(text: str) -> set[Fact]:
    """Return the actions that the passage `text` promises, such as that staff will contact the customer."""
    return {("action", action) for action, pattern in _PROMISES_BY_ACTION.items() if pattern.search(text)}
