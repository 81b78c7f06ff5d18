"""Recognizes thanks, agreement and farewells."""

import re

_THANKS = r"thank\w*|th(?:a?n)?x|thn?ks|tnx|ty(?:sm|vm)?|ta|cheers|с?пасиб\w*|спс|благодар\w*"
_FAREWELL = (
    r"(?:good ?)?bye|see (?:you|ya)|good night|take care|have a (?:good|nice|great) \w+"
    r"|до (?:свидан|встреч)\w+|всего (?:добр|хорош)\w+|(?:хорошего|доброго) дня|спокойной ночи|пока(?!\s+(?!спасиб)\w)"
)
_AGREEMENT = (
    r"k|kk|ok|okay|alright|all right|got it|understood|noted|will do|(?:sounds )?good|great|perfect|cool|nice|awesome"
    r"|no (?:problem|worries)|ок|окей|ладно|хорошо|понятно|ясно|поняла?|отлично|супер|класс|договорились|принято"
    r"|(?:очень )?жаль"
)
_FILLER = (
    r"you|u|so|very|much|a|lot|many|again|for|the|your|all|help|helping|quick|reply|answer|info|thats?|s|is|it|and|then"
    r"|soon|later|oh|ah|ugh|well|yes|guys|appreciated?"
    r"|вам|тебе|большое|огромное|за|помощь|ответ|информацию|вс[её]|и|да|ещ[её]|раз|ну|ага|эх"
)

_THANKS_PATTERN = re.compile(rf"(?i)\b(?:{_THANKS})\b")
_FAREWELL_PATTERN = re.compile(rf"(?i)\b(?:{_FAREWELL})\b")
_COURTESY_PATTERN = re.compile(rf"(?i)\b(?:{_THANKS}|{_FAREWELL}|{_AGREEMENT})\b|[👍👌]")
_FILLER_PATTERN = re.compile(rf"(?i){_FILLER}")


def has_thanks(text: str) -> bool:
    return bool(_THANKS_PATTERN.search(text))


def has_farewell(text: str) -> bool:
    return bool(_FAREWELL_PATTERN.search(text))


def is_courtesy(text: str) -> bool:
    """Return True if `text` only thanks, agrees or says goodbye. "Thanks, but it's broken" needs an answer."""
    remainder, match_count = _COURTESY_PATTERN.subn(" ", text)
    return match_count > 0 and "?" not in text and all(map(_FILLER_PATTERN.fullmatch, re.findall(r"\w+", remainder)))
