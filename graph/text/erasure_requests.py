"""Detects a request to erase the customer's personal data."""

import re

_ERASURE = re.compile(
    r"(?i)(?<!n't )(?<!n’t )(?<!dont )(?<!not )\b(?:delete|erase|remove|wipe)(?: (?:all|of|the))* "
    r"(?:my (?:(?:personal |account )?(?:data|info|information)|personal details|account|profile|chat history)\b"
    r"|(?:data|information|everything)(?: that)?(?: you (?:have|hold|store))? (?:about|on) me\b)"
    r"|\bright to (?:be forgotten|erasure)\b"
    r"|(?<!не )\b(?:удали(?:те|ть)?|сотри(?:те)?|стереть)(?:,? (?:пожалуйста|вс[еёю]))*,? "
    r"(?:(?:мои(?: личные| персональные)?|персональные) данные|мо[йю] (?:аккаунт|профиль|уч[её]тную запись)"
    r"|(?:данные|информацию) обо мне)"
    r"|\bотзыва\w+ (?:сво[её] )?согласи\w+ на обработку"
)


def is_erasure_request(text: str) -> bool:
    return bool(_ERASURE.search(text))
