"""Decides whether an address, a phone or a link in an operator's answer is the shop's own or a customer's."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graph.text.patterns import EMAIL, HANDLE, LINK, PHONE, get_text_before, normalize_text
from graph.text.tokenizer import stem_word, tokenize_text

PHONE_SUFFIX_LENGTH = 7  # the digits that every way of writing one phone number has in common
MAX_STREET_DISTANCE = 25  # characters between a house number and the start or end of its street's name

_CUSTOMER_CUE = re.compile(
    r"(?i)\byour (?:\w+ )?(?:address|phone|number|e-?mail|home|account|link|courier|driver)\b|\bto you\b"
    r"|\b(?:call|ring|text|e-?mail|phone|reach|contact|sen[dt]) you\b|\bdeliver(?:ed)? (?:it |them )?to\b"
    r"|\bваш\w* (?:\w+ )?(?:адрес|номер|телефон|почт|ссылк|курьер)|\bс вами\b|\b(?:доставим|привез[её]м)\b"
    r"|\bвам (?:по|пере)звон|\b(?:(?:по|пере)звон|напиш|отправ|пришл)\w+ вам\b"
)
_SHOP_CUE = re.compile(r"(?i)\b(?:our|us|we(?:'re| are)|наш\w*|нам|нас|нами|мы находимся)\b")
_SESSION_LINK = re.compile(r"(?i)[/?&._-](?:pay|invoice|checkout|track|order|token|key|sig|reset|session|auth|login)")
_ADDRESS_TERM = re.compile(
    r"street|avenue|road|lane|drive|boulevard|blvd|court|way|place|square|terrace|ave|apt|apartment|suite|unit|flat"
    r"|улиц.|просп\w*|пер|переул\w+|бульвар.?|шоссе|наб|набережн\w+|проезд.?|площад.|дом|квартир.|корп\w*|офис"
)


@dataclass(frozen=True)
class ContactClassifier:
    """The context of one operator's answer."""

    customer_details: Sequence[str]  # from the customer's profile and orders
    customer_texts: Sequence[str]
    shop_texts: Sequence[str]  # the shop's documents
    is_about_order: bool

    def is_shop_contact(self, match: re.Match[str]) -> bool:
        """Return True if the contact in `match` may be shown to every customer."""
        contact = match[0]
        if is_mentioned(contact, self.customer_details):
            return False
        if is_mentioned(contact, self.shop_texts):
            return True
        sentence_start = re.split(r"[!?\n]|(?<=\w{3})\. ", get_text_before(match, 80))[-1]
        if is_mentioned(contact, self.customer_texts) or _CUSTOMER_CUE.search(sentence_start):
            return False
        if match.re is LINK:
            has_detail = any(len(detail) > 3 and detail.lower() in contact.lower() for detail in self.customer_details)
            return not (self.is_about_order or has_detail or _SESSION_LINK.search(contact))
        # The operator may have read it from an order that the bot never saw.
        return not self.is_about_order or bool(_SHOP_CUE.search(sentence_start))


def is_mentioned(contact: str, texts: Iterable[str]) -> bool:
    """Return True if one of `texts` has `contact`, allowing for another format of a phone number or an address."""
    normalized_texts = (normalize_text(text).lower() for text in texts)
    if PHONE.fullmatch(contact):
        digits = re.sub(r"\D", "", contact)[-PHONE_SUFFIX_LENGTH:]
        return any(digits in re.sub(r"[ ().-]", "", text) for text in normalized_texts)
    if any(pattern.fullmatch(contact) for pattern in (EMAIL, HANDLE, LINK)):
        whole_contact = re.compile(rf"(?<![\w.]){re.escape(contact.lower().removeprefix('@'))}(?![\w/])")
        return any(map(whole_contact.search, normalized_texts))
    return any(_has_address(text, contact) for text in normalized_texts)


def _has_address(text: str, address: str) -> bool:
    """Return True if `text` has a word of the street's name in `address`, near its house number."""
    words = [word for word in tokenize_text(address) if word.isalpha() and len(word) > 2]
    name_stems = {stem_word(word) for word in words if not _ADDRESS_TERM.fullmatch(word)}
    excerpts = [text]
    if house_number := re.search(r"(?<!\d)\d{1,5}(?!\d)", address):
        matches = re.finditer(rf"(?<!\d){house_number[0]}(?!\d)", text)
        excerpts = [
            text[max(match.start() - MAX_STREET_DISTANCE, 0) : match.end() + MAX_STREET_DISTANCE] for match in matches
        ]
    return any(
        not name_stems or not name_stems.isdisjoint(map(stem_word, tokenize_text(excerpt))) for excerpt in excerpts
    )
