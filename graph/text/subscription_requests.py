"""Detects a request to start or to stop notifications about an order."""

import re
from typing import Literal

_GAP = r"[^.?!\n]{0,50}?"
_ENGLISH_EVENT = (
    r"\b(?:ships|shipped|dispatche[sd]|sent|sends?|arrives|arrived|delivered|leaves|goes out|on (?:its|the) way"
    r"|(?:you|they) (?:ship|dispatch|deliver|post)|tracking|status changes)\b"
)
_ENGLISH_NOTIFY = r"\b(?:(?:notify|alert|ping|message|text|inform|update|write to) me|let me know|be notified)\b"
_ENGLISH_ORDER = r"\b(?:orders?|parcel|package|delivery|shipping|shipment|tracking|status)\b"
_RUSSIAN_EVENT = r"\b(?:отправ|отгруз|достав|придет|приедет|прибудет|выедет|вышлете|переда[дн]|трек|статус|в пути)"
_RUSSIAN_NOTIFY = (
    r"\b(?:(?:сообщи|напиши|уведоми|оповести|извести|предупреди)(?:те|ть)?|дай(?:те)? знать|маякни(?:те)?)\b"
)
_RUSSIAN_ORDER = r"\b(?:заказ|посылк|отправк|доставк|статус|трек)"

_SUBSCRIPTION = re.compile(
    # "Tell me when it will ship" and "can you tell me when it ships?" ask for a date.
    rf"(?:{_ENGLISH_NOTIFY}|(?<!you )(?<!you please )\btell me\b(?![^.!\n]{{0,80}}\?)) (?:\w+,? )?"
    rf"(?:when|once|as soon as|the moment)\b(?! (?:is|was|did|does)\b)"
    rf"(?!{_GAP}(?:\b(?:will|would|was|should)|['’]ll)\b){_GAP}{_ENGLISH_EVENT}"
    rf"|\b(?:when|once|as soon as)\b(?! (?:will|is|was|did|does)\b){_GAP}{_ENGLISH_EVENT}{_GAP}{_ENGLISH_NOTIFY}"
    rf"|\b(?:notify me|keep me (?:posted|updated|informed)|subscribe(?: me)?|send me (?:updates|notifications))"
    rf" (?:about|of|on|to|for)\b{_GAP}{_ENGLISH_ORDER}"
    rf"|\b(?:turn on|enable) (?:order |delivery |shipping )?notifications"
    rf"|{_RUSSIAN_NOTIFY}{_GAP}\b(?:когда|как только|как(?= \w+(?:ите|ят|ится|дет)\b))\b"
    rf"(?!{_GAP}\b(?:был[аи]?|отправили|доставили|примерно|ждать|планиру\w+)\b){_GAP}{_RUSSIAN_EVENT}"
    rf"|\b(?:когда|как только)\b{_GAP}{_RUSSIAN_EVENT}{_GAP}{_RUSSIAN_NOTIFY}"
    rf"|\b(?:(?:уведом|оповест|оповещ)(?:и|ите|ляй|ляйте|айте)|сообщайте|держи(?:те)? (?:меня )?в курсе"
    rf"|подпиши(?:те)? меня)\b{_GAP}{_RUSSIAN_ORDER}"
    rf"|{_RUSSIAN_NOTIFY}{_GAP}\bоб отправке|\bвключи(?:те|ть)? уведомлени"
    r"|^\W*(?:notify me|следить(?: за заказом)?)[\s\d#№.!]*$"  # the label of the button, typed
)
_UNSUBSCRIPTION = re.compile(
    rf"\b(?:stop|turn off|disable|mute|cancel|no more|(?:don['’]?t|do not) (?:want|need|send))"
    rf"(?: (?:sending|me|the|these|all|any|more|my|order|delivery|shipping)){{0,4}} (?:notifications?|updates)\b"
    rf"|\b(?:stop|(?:don['’]?t|do not|no need to)) (?:notify|notifying)\b"
    rf"|\b(?:don['’]?t|do not|no need to) (?:{_ENGLISH_NOTIFY}|tell me) (?:when|once)\b"
    rf"|^\W*(?:please )?unsubscribe(?: me)?(?:,? please)?\W*$|\bunsubscribe\b{_GAP}{_ENGLISH_ORDER}"
    r"|\b(?:(?:отключи|выключи|отмени|убери)(?:те|ть)?|хватит|не (?:надо|нужн[оы]|хочу|присылай(?:те)?|шли(?:те)?))"
    r"(?: (?:мне|больше|эти|все|присылать|слать|получать)){0,3} (?:уведом|оповещ)"
    r"|\b(?:уведомлени|оповещени)\w+ (?:больше )?не (?:нужн|надо)|\bне (?:уведомляй|оповещай)"
    r"|\bне (?:(?:надо|нужно) (?:мне )?(?:сообщать|писать)|сообщайте|пишите)(?: мне)?,? когда"
    rf"|\b(?:stop (?:messaging|texting|pinging|writing to)|(?:don['’]?t|do not) (?:message|text|ping|write to)) me"
    rf"(?: any ?more)? about\b{_GAP}{_ENGLISH_ORDER}"
    r"|\b(?:не (?:пиши|сообщай)(?:те)?|(?:хватит|перестань(?:те)?|не (?:надо|нужно))(?: мне| больше){0,2} писать)"
    rf"(?: мне| больше){{0,2}} (?:про|об?|по)\b{_GAP}{_RUSSIAN_ORDER}"
    r"|\bотпи(?:шите меня|саться) от уведомлени"
)
# Notifications about these are not about an order's delivery.
_OTHER_SUBJECT = re.compile(
    r"\b(?:in stock|restock|newsletter|marketing|promo|e-?mail|sms|refund|money|replacement"
    r"|в наличи|в продаж|поступлени|рассылк|реклам|почту|смс|деньги|возврат|замен)"
)
# Chat spellings of the words that the patterns use.
_STANDARD_SPELLINGS = {
    "lmk": "let me know",
    "lemme": "let me",
    "hmu": "message me",
    "msg": "message",
    "dm": "message",
    "txt": "text",
    "u": "you",
    "ya": "you",
    "pls": "please",
    "plz": "please",
    "wen": "when",
    "whn": "when",
    "abt": "about",
    "notifs": "notifications",
    "кода": "когда",
    "када": "когда",
    "отпишитесь": "напишите",
    "отпишись": "напиши",
    "черкните": "напишите",
    "уведы": "уведомления",
}
MAX_TEXT_LENGTH = 1000  # longer messages say more than these patterns can account for


def detect_subscription_request(text: str) -> Literal["subscribe", "unsubscribe"] | None:
    """Return what `text` asks for, or None if it is not clearly about notifications for an order."""
    if len(text) > MAX_TEXT_LENGTH or _OTHER_SUBJECT.search(text := _normalize_text(text)):
        return None
    if _UNSUBSCRIPTION.search(text):
        return "unsubscribe"
    return "subscribe" if _SUBSCRIPTION.search(text) else None


def _normalize_text(text: str) -> str:
    return re.sub(r"\w+", lambda match: _STANDARD_SPELLINGS.get(match[0], match[0]), text.lower().replace("ё", "е"))
