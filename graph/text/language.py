"""Identifies the language of a text from its script and its common words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

from graph.text.patterns import EMAIL, HANDLE, LINK

REPLY_LANGUAGES = ("en", "ru")  # those that the bot has its own texts in

_WORD = re.compile(r"[^\W_]+(?:-\w+)*")
_CYRILLIC_WORD = re.compile(r"[а-яёіїєґўәғқңөұүһ-]{2,}|я")
# Latin script does not imply English, since Russian text uses it for brands. These words seldom occur in a name.
_ENGLISH_WORD = re.compile(
    r"i|im|me|my|we|our|you|your|u|ur|it|its|they|this|that|these|there|the|is|are|am|was|were|be|been|do|does|did"
    r"|have|has|had|can|cant|could|will|would|should|not|dont|doesnt|didnt|havent|isnt|wont|and|or|but|if|to|of|for"
    r"|from|with|about|at|any|where|wheres|when|what|whats|why|how|who|which|hello|hi|hey|morning|afternoon|evening"
    r"|thanks?|thx|please|pls|plz|sorry|yes|yeah|yep|nope|sure|bye|goodbye|help|need\w*|want\w*|got|get|send|sent|still"
    r"|yet|again|never|nothing|orders?|ordered|refund\w*|return\w*|cancel\w*|deliver\w*|ship(?:ping|ped|ment)?|track\w*"
    r"|status|parcel|package|payments?|pay|paid|price|cost|money|warranty|discounts?|exchange|change|address|broken"
    r"|damaged|wrong|missing|late|lost|arriv\w+|receiv\w+|human|person|agent|operator|manager|support|someone|anyone"
    r"|question|problem|complaint|available|hours|buy|size|english|too|very|great|good|fine|terrible|waiting"
)
_LANGUAGES_BY_SCRIPT = {
    "CYRILLIC": "ru uk be bg mk kk ky tg mn tt ba cv ce os sr uz",
    "LATIN": "en de fr es it pt nl pl tr cs sk sl hr bs ro hu fi et lv lt sv da no nb is id ms vi tl sw sq ca az"
    " sr uz kk",
    "ARABIC": "ar fa ur ps",
    "HEBREW": "he yi",
    "GREEK": "el",
    "ARMENIAN": "hy",
    "GEORGIAN": "ka",
    "DEVANAGARI": "hi mr ne",
    "BENGALI": "bn",
    "TAMIL": "ta",
    "THAI": "th",
    "HANGUL": "ko",
    "CJK": "zh ja",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
}
_COMMON_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "en": "the your you is are was will be has have been and of to for with it its we our can from that this on in"
        " within please order delivery days not by at a i do no an as so",
        "ru": "и что это вы ваш ваша вас вам мы он она его её уже будет можно если или после только заказ заказа дней"
        " течение рублей стоит есть был была пожалуйста здравствуйте спасибо как при до на не по за в с к у от для",
        "uk": "і й що це ви ваш ваше вас вам ми він вже буде можна якщо або після лише замовлення днів протягом коштує"
        " є був було будь ласка дякуємо як при до на не по за в з у від для та",
        "de": "der die das und ist sind wird wurde ihre ihr sie wir nicht mit für von zu ein eine den dem im am bei"
        " bestellung tage tagen innerhalb können in an so",
        "fr": "le la les et est sont sera votre vos vous nous pas avec pour de des du un une dans en à au commande"
        " jours livraison été a on",
        "es": "el la los las y es está son será su sus tu usted no con para por de del un una en a que se pedido días"
        " puede envío ha",
        "it": "il lo la gli le e è sono sarà suo tuo non con per di del della un una in a che ordine giorni può stato",
        "pt": "o a os as e é está são será seu sua você não com para por de do da um uma em no na que pedido dias pode",
        "nl": "de het een en is zijn wordt uw je u wij we niet met voor van op in bestelling dagen binnen kunt",
        "pl": "i w z na do nie jest są się że twoje zamówienie dni można zostało będzie od dla po to",
        "tr": "ve bir bu için ile değil siparişiniz sipariş gün içinde olarak teslimat iade de da",
    }.items()
}


def detect_language(text: str) -> Literal["ru", "en"] | None:
    """Return the interface language that `text` is written in.

    Return None if `text` is inconclusive: a number, an emoji, "ok", a link, a command or a product name.
    """
    text = re.sub(r"^/\w+", "", _remove_addresses(text).lower())
    words = [word for word in _WORD.findall(text) if word not in ("ок", "ok")]
    russian_count = sum(bool(_CYRILLIC_WORD.fullmatch(word)) for word in words)
    english_count = sum(bool(_ENGLISH_WORD.fullmatch(word)) for word in words)
    if russian_count:
        first_word_bonus = 1 if _CYRILLIC_WORD.fullmatch(words[0]) else 0
        if russian_count + first_word_bonus >= english_count:
            return "ru"
    return "en" if english_count else None


def is_other_language(text: str, language: str, proper_names: Iterable[str]) -> bool:
    """Return True only on strong evidence that `text` is not in `language`, which may be any ISO 639-1 code.

    The words of `proper_names` (products, addresses) are ignored, since they stay in their original language.
    """
    ignored_words = {word for name in proper_names for word in _extract_words(name.lower())}
    words = [
        word
        for word in _extract_words(_remove_addresses(text))
        if word.lower() not in ignored_words and not _is_acronym(word)
    ]
    return _has_foreign_script(words, language) or _has_foreign_common_words(words, language)


def _has_foreign_script(words: Sequence[str], language: str) -> bool:
    scripts = {script for script, languages in _LANGUAGES_BY_SCRIPT.items() if language in languages.split()}
    if not scripts:
        return False
    native_count = sum(_get_script(word.lower()) in scripts for word in words)
    # Among native words, a capitalized word in another script is usually a brand.
    counted_words = [word for word in words if not native_count or word.islower() or word == word.upper()]
    foreign_count = sum(_get_script(word) not in scripts for word in counted_words)
    return foreign_count > native_count and (foreign_count > 2 or not native_count)


def _has_foreign_common_words(words: Sequence[str], language: str) -> bool:
    lowercase_words = {word.lower() for word in words}
    expected_words = _COMMON_WORDS.get(language, frozenset())
    for other_language, other_words in _COMMON_WORDS.items():
        foreign_matches = (other_words - expected_words) & lowercase_words
        if expected_words:
            native_matches = (expected_words - other_words) & lowercase_words
            if len(foreign_matches) >= 3 and len(foreign_matches) > 2 * len(native_matches):
                return True
        elif other_language in ("en", "ru") and sum(len(word) > 2 for word in foreign_matches) >= 4:
            return True
    return False


def _remove_addresses(text: str) -> str:
    """Replace the email addresses, links and @handles in `text` with spaces."""
    for pattern in (EMAIL, LINK, HANDLE):
        text = pattern.sub(" ", text)
    return text


def _extract_words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text) if word.isalpha()]


def _is_acronym(word: str) -> bool:
    return word.isupper() and len(word) < 6


def _get_script(word: str) -> str:
    """Return the Unicode script name of the last letter of `word`."""
    return unicodedata.name(word[-1], "").partition(" ")[0].partition("-")[0]
