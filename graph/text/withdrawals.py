"""Finds the words with which a customer takes a request back. `re` compiles each pattern on first use."""

import re
from dataclasses import dataclass

_ENGLISH_REQUEST = r"(?:return|refund|exchange|replacement|cancell?ation|request)"
_RUSSIAN_REQUEST = r"(?:возврат|обмен|замен[ауы]|отмен[ауы]|запрос|заявк[ауи])а?"
_RUSSIAN_VERB = r"(?:отменять|возвращать|менять|обменивать|сдавать)"
_ORDER_NUMBER = r"(?:(?: (?:the|my|order|for|заказ[ау]?|по)){0,3} [#№]?[\w-]{0,10}\d[\w-]*)?"
# A phrase of keeping is a withdrawal only if its clause asks for nothing new, unlike "пусть будет размер M".
_NO_NEW_STATE = (
    r"(?=(?: (?:then|anyway|instead|though|actually|now|please|pls|lol|тогда|уж|уже|пожалуйста))*"
    rf"{_ORDER_NUMBER} *(?:[^\w ]|$|(?:and|but|so|since|because|no|i|it|its|thanks?|thx|sorry|и|а|но|я|не|спасибо)\b)"
    r"|(?: \w+){0,3} (?:as|after all|old|original|same|myself|the way|как|так|стар\w+|прежн\w+|у меня|себе)\b)"
)
# These rule an action out, whether or not it was requested.
_REFUSED_ACTION = (
    rf"\b(?:(?<!can i )(?<!you can )keep(?:ing)? (?:it|them|the order|my order)\b{_NO_NEW_STATE}"
    rf"|changed my mind about (?:the |my )?(?:{_ENGLISH_REQUEST}|cancel)\w*"
    r"|(?<!you )(?<!if u )(?:don'?t|do not) (?:cancel|refund|change)\b|leave it(?: as (?:it )?is)?\W*$"
    r"|(?:(?:don'?t|do not|no longer) (?:want|need|wanna)|no need|decided not)(?: to| for| an?| the| my){0,2}"
    rf" (?:{_ENGLISH_REQUEST}|cancel|send (?:it|them) back)\b"
    rf"|(?:cancel|withdraw|forget(?: about)?|drop|stop) (?:the|my|this|that) (?:{_ENGLISH_REQUEST}\b ?)+(?!\w)"
    rf"|no {_ENGLISH_REQUEST} needed"
    r"|(?<!если )(?<!вы )не (?:отменяйте|отменяй|меняйте|возвращайте)"
    rf"|(?:не (?:надо|нужно|нужен|нужна|хочу|буду)|передумал[аи]?)(?: ничего| его| е[её]| их)? "
    rf"(?:{_RUSSIAN_VERB}|{_RUSSIAN_REQUEST})\b"
    rf"|(?:{_RUSSIAN_VERB}|{_RUSSIAN_REQUEST})(?: мне| уже| больше| ничего){{0,2}} не (?:надо|нуж\w+|буду|хочу)"
    rf"|(?:отмен(?:и|ите|ить|яю)|отзываю|сними(?:те)?)(?: мо[йю])? {_RUSSIAN_REQUEST}\b(?: на {_RUSSIAN_REQUEST})?"
    r"|(?<!не )(?!оставь(?:те)? себе)остав(?:ьте|ь|лю|ляю)(?: его| е[её]| их| вс[её])? "
    rf"(?:как есть|себе|заказ\b{_NO_NEW_STATE})"
    # Without a subject of its own, as "размер M пусть будет" has.
    r"|(?:(?<![\w ])|(?<=[^\w ] )|(?:ладно|тогда|нет|уж|вс[её]|заказ) )пусть будет"
    rf"{_NO_NEW_STATE}|пусть (?:едет|оста[её]тся){_NO_NEW_STATE}){_ORDER_NUMBER}"
)
# These take back whatever was requested. If nothing was, they may be the reason for a cancellation.
_CHANGE_OF_MIND = (
    r"\b(?:(?:never ?mind|forget (?:about )?it|no (?:longer )?need|don'?t bother|all sorted|changed? (?:my|of) mind"
    r"|не (?:надо|нужно|актуально)|неактуально|забудьте|отбой|вопрос (?:снят|реш[её]н|закрыт)|передумал[аи]?)"
    r"(?: anymore| уже)?(?= *(?:[^\w ]|$|thank|спасибо|sorry|извините))|nvm\b)"
)
_NEGATED_RETENTION = (
    r"(?:not|n't|\b(?:do|did|ca|wo)nt|\bnever|\bno (?:reason|point|way))"
    r"(?: (?:really|even|want|wanna|going|gonna|plan|to|in|be)){0,4} keep"
)
# Keeping the other items confirms a request for some of them.
_KEPT_REMAINDER = (
    r"\bостальн\w+ (?:пусть \w+|остав\w+(?: как есть| себе)?|не (?:отменяйте|меняйте))"
    r"|\b(?:(?:don'?t|do not) (?:cancel|refund|change) the rest|не (?:отменяйте|меняйте) остальн)"
)
_NEGATED_CLAUSE = r"(?:\b(?:no|not|dont|didnt|не|без)|n['’]t) (?!just\b|please\b)(?:(?! but | а | но )[^,.;!?\n])*"
_REFUSAL = r"\W*(?:no|nope|нет)(?:\W+(?:thanks?|thank you|wait|спасибо|стоп))?\W*"


@dataclass(frozen=True)
class Withdrawal:
    remaining_text: str  # what the message says besides
    is_explicit: bool  # it rules an action out ("don't cancel"), and is not only a change of mind ("never mind")
    refused_phrases: tuple[str, ...]  # empty if it also has a change of mind, which takes back any request


def find_withdrawal(text: str) -> Withdrawal | None:
    """Return the withdrawal in `text`, if it has one."""
    text = re.sub(rf"{_NEGATED_RETENTION}|{_KEPT_REMAINDER}", " ", text.lower().replace("’", "'"))
    remaining_text, refusal_count = re.subn(_REFUSED_ACTION, " ", text)
    remaining_text, change_count = re.subn(_CHANGE_OF_MIND, " ", remaining_text)
    if not (refusal_count or change_count):
        return None
    refused_phrases = () if change_count else tuple(match[0] for match in re.finditer(_REFUSED_ACTION, text))
    return Withdrawal(remaining_text, bool(refusal_count), refused_phrases)


def remove_negated_clauses(text: str) -> str:
    """Return `text` without what follows each negation in its clause, as "no refund" does not request one."""
    return re.sub(_NEGATED_CLAUSE, " ", text.lower())


def is_refusal(text: str) -> bool:
    """Return True if `text` is a bare "no", which takes a request back only as the answer to a prompt."""
    return bool(re.fullmatch(_REFUSAL, text.lower()))
