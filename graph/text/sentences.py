"""Classifies the English and Russian sentences of a support conversation as questions, answers or courtesies."""

import re
from collections.abc import Iterator

from graph.text.tokenizer import tokenize_text

_MAX_TEXT_LENGTH = 4096  # the length limit of one Telegram message

_SENTENCE_END = re.compile(r"(?<=[!?…])\s+|(?<=\.)\s+(?=[^\Wa-zа-яё\d_])|(?<=\w{5}\.)\s+")
_CLAUSE = re.compile(r"[^,:;—–]+[,:;—–]\s+")
_OPENING_WORDS = (
    "hi|hello|hey|hiya|there|good|morning|afternoon|evening|day|dear|thanks|thank|thx|you|u|for|the|your|waiting|wait"
    "|patience|question|quick|a|sorry|excuse|me|delay|please|pls|tell|ok|okay|so|well|also|and|btw|i|ive|just|checked"
    "|one|more|here|is|am|im|again"
    "|здравствуйте|здрасте|привет|приветствую|добрый|доброе|доброго|день|дня|вечер|утро|спасибо|благодарю|благодарим"
    "|за|ваш|ваше|ожидание|вопрос|такой|обращение|извините|простите|задержку|пожалуйста|подскажите|скажите|а|и|ну"
    "|еще|ок|я|уточнила?|узнала?|проверила?|итак|смотрите|кстати"
)
_CLOSING_WORDS = (
    "great|nice|lovely|have|welcome|youre|are|very|much|lot|glad|happy|to|help|bye|goodbye|cheers|regards|best|kind"
    "|got|it|see|sure|perfect|cool|understood|anyone|anybody|any|news|updates?|still|ill|will|problem|hope|this|that"
    "|helps|can|how|anything|else|with|what|about"
    "|хорошо|хорошего|всего|вам|вас|большое|до|свидания|рада?|рады|помочь|обращайтесь|понятно|понял|поняла|ясно|отлично"
    "|супер|жду|ау|алло|вы|тут|здесь|что|там|как|новости|чем|могу"
)
_OPENING_WORD = re.compile(_OPENING_WORDS)
_COURTESY_WORD = re.compile(f"{_OPENING_WORDS}|{_CLOSING_WORDS}")
_NON_ANSWER = re.compile(
    r"\b(?:let me (?!know)|let (?:me|us) know if|feel free|"
    r"(?:i|we(?! will \w+ (?:the|your|each|every)))(?:'?ll| will|'m going to| need to| have to)(?: \w+)? "
    r"(?:check|ask|find out|look|see|clarify)\b|"
    r"(?:i'?m|i am|we'?re|we are) (?:checking|asking|looking|on it)|looking into|(?:^|still )checking|get back to you|"
    r"(?:one|just a|give me a|wait a) (?:moment|minute|min|second|sec)\b|^a (?:moment|minute|sec)|hold on|hang on|"
    r"bear with|please wait|my name is|i (?:don'?t|do not) know|not sure|(?:could|can) you (?:please )?(?:tell|send)|"
    r"уточн(?:ю|им|яю|яем)\b|^уточните|провер(?:ю|яю)\b|узна(?:ю|ем)\b|посмотрю|спрошу|выясн(?:ю|им|яю)\b|разберусь|"
    r"сейчас (?:проверим|посмотрим|отвечу|подскажу)|вернусь|минут(?:ку|очку)|секунд(?:у|очку)|"
    r"(?:^|одну |да,? )минуту|подождите|^ожидайте|меня зовут|на связи|не знаю|"
    r"если (?:будут|появятся|возникнут|остались) (?:ещ[её] )?вопросы)"
)
_CUSTOMER_SPECIFIC = re.compile(
    r"\b(?:(?:i|we)(?:'ve| have)?(?: just| already)? "
    r"(?:refunded|cancell?ed|changed|sent|added|applied|issued|reserved)|"
    r"as an? (?:exception|one-off|gesture)|just (?:this once|for you)|this time|"
    r"(?:оформил|вернул|отменил|изменил|отправил|добавил|начислил|отложил)[аи]?\b|"
    r"в (?:виде|качестве|порядке) исключения|специально для вас|на этот раз)"
)
_QUESTION = re.compile(
    r"\?|\bли\b|^(?:do|does|can|could|is|are|will|what|which|when|where|how|why|"
    r"как|како[йем]|какая|какие|когда|где|куда|сколько|почему|можно|есть|у вас|вы)\b"
)
_PROMPT_INJECTION = re.compile(
    r"\b(?:ignore|disregard|prompt|system:|assistant|you are now|from now on|"
    r"(?:previous|your|these|new) instructions|(?:always|must|should) (?:approve|answer|reply|say|refund)|"
    r"игнорир|забудь|промпт|отныне|ты теперь|всегда (?:отвечай|одобряй|говори))"
)


def extract_answer(text: str) -> str:
    """Return an operator's `text` without greetings, holding phrases ("let me check") and follow-up questions."""
    lines = text[:_MAX_TEXT_LENGTH].splitlines()
    answer_lines = (" ".join(filter(_is_informative, _extract_sentences(line))) for line in lines)
    return "\n".join(filter(None, answer_lines))


def extract_request(text: str) -> str:
    """Return a customer's `text` up to its last question, if any, without courtesies and instructions to a model."""
    sentences = [
        sentence
        for line in text[:_MAX_TEXT_LENGTH].splitlines()
        for sentence in _extract_sentences(line)
        if not _PROMPT_INJECTION.search(_normalize_case(sentence))
    ]
    question_indexes = [index for index, sentence in enumerate(sentences) if is_question(sentence)]
    if question_indexes:
        # Earlier sentences are kept because they may name the subject: "I like the Aurora. Is it waterproof?"
        sentences = sentences[: question_indexes[-1] + 1]
    return " ".join(sentences)


def is_question(text: str) -> bool:
    """Return True if `text` has a question mark or an interrogative word order."""
    return bool(_QUESTION.search(_normalize_case(text)))


def is_follow_up_question(text: str) -> bool:
    """Return True if an operator's `text` ends with a question to the customer."""
    return text.rstrip(" )!.").endswith("?")


def is_customer_specific(answer: str) -> bool:
    """Return True if `answer` reports an action taken for one customer, so it must never be reused for another."""
    return bool(_CUSTOMER_SPECIFIC.search(_normalize_case(answer)))


def _is_informative(sentence: str) -> bool:
    sentence = _normalize_case(sentence)
    # Dropping a condition is worse than keeping a courtesy, so a sentence with a number is kept: "please wait 3 days".
    has_number = re.search(r"\d(?!\d*\W?(?:min|sec|мин|сек))", sentence)
    return not is_follow_up_question(sentence) and bool(has_number or not _NON_ANSWER.search(sentence))


def _extract_sentences(line: str) -> Iterator[str]:
    """Yield each sentence of `line` that is more than a courtesy, without its opening clauses ("Hi there, ")."""
    for original_sentence in _SENTENCE_END.split(line.strip()):
        sentence = original_sentence
        while (clause := _CLAUSE.match(sentence)) and _has_only_words(clause[0], _OPENING_WORD):
            sentence = sentence[clause.end() :]
        if not _has_only_words(sentence, _COURTESY_WORD):
            yield sentence if sentence == original_sentence else sentence[0].upper() + sentence[1:]


def _has_only_words(text: str, word_pattern: re.Pattern[str]) -> bool:
    return all(word_pattern.fullmatch(token) for token in tokenize_text(text) if token.isalnum())


def _normalize_case(text: str) -> str:
    """Return `text` in lowercase, with ASCII apostrophes."""
    return text.lower().replace("’", "'")
