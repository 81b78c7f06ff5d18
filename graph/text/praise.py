"""Separates what a customer praises from what they complain of or request. `re` compiles each pattern on first use."""

import re

from graph.text.request_details import detect_request_detail, names_action, names_any_action

_CLAUSE_BOUNDARY = r"(?i)([,.;!?\n]++\s*+(?:(?:but|но|а)\b)?|\b(?:but|а|но)\b)"
_ENGLISH_ADJECTIVE = (
    r"(?:lovely|great|good|nice|perfect|beautiful|gorgeous|cute|amazing|awesome|wonderful|excellent|fantastic"
    r"|brilliant|fab|ok|okay|alright|intact)"
)
_RUSSIAN_ADJECTIVE = (
    r"(?:классн|отличн|хорош|красив|прекрасн|замечательн|шикарн|нормальн|чудесн|крут|мил|цел)(?:[ыио]й|ая|[оеыи]е)"
)
# Each alternative ends with the last word of the praise, so that a match includes the praised item.
_PRAISE = (
    rf"\b(?:(?:is|are|r|was|were|looks?|works?|fits?|came|arrived)(?: \w+)? {_ENGLISH_ADJECTIVE}(?! for)"
    r"|(?:love[ds]?|liked|i like|(?:happy|pleased|delighted) with|no (?:problem|issue|complaint)s? (?:with|about))"
    r" (?:the|my) \w+(?: (?!refund|return|exchange)\w+)?"
    rf"|^\W*(?:(?:очень|мне) )*(?:{_ENGLISH_ADJECTIVE}(?<!ok)(?<!okay)|{_RUSSIAN_ADJECTIVE}|(?:по)?нрав\w+)"
    r"(?: \w+){1,2}\s*$"
    rf"|{_RUSSIAN_ADJECTIVE}|(?:по)?нрав(?:ил|[ия]т)\w+|устраива\w+|довол(?:ен|ьн[аы])"
    r"|супер|норм|в порядке|(?:претензий|вопросов) нет)\b"
)
# A phrase with one of these words negates its praise, or describes what the customer expected or wants.
_NON_PRAISE = (
    r"\b(?:not|no|never|hardly|only|too|(?:is|are|was|were|do|does|did)nt|need|want|wish"
    r"|не|нет|только|слишком|нуж\w+|хочу|пришлите|заказ\w+|(?:по)?куп\w+)\b|n['’]t\b"
)
# It praises the subject of the preceding clause: "the shoes came, all good".
_APPROVAL = r"\s*(?:all (?:good|fine|ok)|вс[её] (?:ок|хорошо|отлично|норм\w*|супер|в порядке))\s*"
# Before "but I want a refund", any description of an item that states no fault is a concession.
_CONTRAST = r"^\W*(?:but|но)\b|\b(?:tho|though|however|anyway|still|однако|вс[её][ -](?:равно|же|таки))\b"
_DESCRIPTION = r"\b(?:is|are|r|was|were|looks?)\b|^\W*[а-яё]+(?: просто| вообще)? [а-яё]+\s*$"
# A numeral with a noun of its own: "one mug is chipped", unlike "one is chipped". A Russian verb differs by its ending.
_COUNTED_NOUN = (
    r"one (?:of (?:the|my) |\w+(?<!ly) (?:is|was|has|had|came|arrived|does\w*)\b)"
    r"|од(?:ин|н[ау]) (?:из (?!них)|(?!штук)\w+[бвгкпр][ау]?\b)"
)
# The clause after a praise has no subject of its own: "the lamp is lovely, but I want to return it".
_BACK_REFERENCE = (
    r"\s*(?:(?:i|i['’]?d|just|still|way|a bit|want|need|would|like|have|can|to|please|return|refund|send|exchange|swap"
    r"|я|мне|хочу|можно|вс[её] равно|верните|деньги|за) )*+"
    rf"(?!{_COUNTED_NOUN})"
    r"(?:(?:it(?!(?:['’]s| is) the)|its(?! the)|them|they|one|too|not|do(?:es)?n['’]?t"
    r"|он[аи]?|н?е[её]|н?его|н?их|одн[ау]|один|не|слишком|(?:мал|велик)(?:оват)?[аоы]?|жм[еёу]т)\b"
    r"|(?:вернуть|верну|сдать|обменять)(?: е[её]| его| их)?\s*$)"
)


def split_praise(text: str) -> tuple[str, str]:
    """Return `text` without the phrases that praise an item, and those phrases. The line breaks are kept."""
    parts = [*re.split(_CLAUSE_BOUNDARY, text), "", ""]  # clauses at even indexes, boundaries at odd ones
    praises = []
    for index in range(0, len(parts) - 2, 2):
        clause, boundary, next_clause = parts[index : index + 3]
        end = _find_praise_end(clause.lower(), boundary.lower(), next_clause.lower())
        if end and not re.match(_BACK_REFERENCE, (clause[end:].strip() or next_clause).lower()):
            praises.append(clause[:end])
            parts[index] = clause[end:]
    return "".join(parts), "\n".join(praises)


def _find_praise_end(clause: str, boundary: str, next_clause: str) -> int:
    """Return the length of the prefix of `clause` that praises something, or 0 if there is none."""
    is_concession = names_action(next_clause, "refund") and re.search(_CONTRAST, boundary + next_clause)
    if match := re.search(_PRAISE, clause):
        end, subject = match.end(), re.sub(r"\bno \w+ (?:with|about)|\w+ нет$", "", clause[: match.end()])
    elif re.fullmatch(_APPROVAL, next_clause) or (is_concession and re.search(_DESCRIPTION, clause)):
        end, subject = len(clause), clause
    else:
        return 0
    has_fault = re.search(_NON_PRAISE, subject) or detect_request_detail("refund", "none", subject) != "none"
    return 0 if has_fault or names_any_action(subject) else end
