"""Scores the deterministic verifier on generated drafts: `python -m tests.benchmarks.verifier [SEED]`.

Each case is a random order and shop policy, in Russian or English, and two drafts in either language. The faithful
draft states two or three of the facts, each in a random format. The faulty draft differs in one fact: a near miss, a
value that the evidence has under another unit, or an unrelated value such as a customer might claim. The verifier does
not receive the customer's messages, so it treats a customer's claim like an invented value.
"""

import sys
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from random import Random

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from babel.units import format_unit

from graph.domain.order import Item, Order
from graph.domain.passage import Passage
from graph.verification.evidence import PassageEvidence
from graph.verification.order_evidence import OrderEvidence
from graph.verification.verifier import find_violations

DEFAULT_SEED = 1
CASE_COUNT = 500
TODAY = date(2027, 1, 5)
NUMBER_WORDS = {
    "en": {3: "three", 5: "five", 6: "six", 7: "seven", 10: "ten", 12: "twelve", 14: "fourteen", 21: "twenty-one"},
    "ru": {3: "три", 5: "пять", 6: "шесть", 7: "семь", 10: "десять", 12: "двенадцать", 14: "четырнадцать"},
}
MONEY_TEMPLATES = {
    "en": {"RUB": ("{} roubles", "{} RUB", "₽{}"), "USD": ("${}", "{} dollars", "USD {}"), "EUR": ("€{}", "{} euros")},
    "ru": {"RUB": ("{} ₽", "{} руб.", "{}р"), "USD": ("{} $", "{} долл.", "${}"), "EUR": ("{} евро", "{}€")},
}
# For each fact: its value type, and its English and Russian sentence templates, separated by "|".
FACTS = {
    "total": ("money", "The order came to {}|You paid {} in all", "Сумма заказа — {}|Вы заплатили {}"),
    "fee": ("money", "Delivery costs {}|Shipping is {} per order", "Доставка стоит {}|За доставку берём {}"),
    "eta": ("day", "It should arrive on {}|Expected delivery: {}", "Заказ приедет {}|Ожидаемая дата доставки: {}"),
    "placed": ("day", "It was placed on {}|You ordered on {}", "Заказ оформлен {}|Вы сделали заказ {}"),
    "returns": ("days", "You have {} to return it|The return period is {}", "На возврат есть {}|Срок возврата — {}"),
    "warranty": ("months", "The warranty lasts {}|It is covered for {}", "Гарантия — {}|Гарантия действует {}"),
    "discount": ("percent", "Members get {} off|The discount is {}", "Скидка составляет {}|Для своих скидка {}"),
    "tracking": ("code", "The tracking number is {}|Track it as {}", "Трек-номер: {}|Номер отправления {}"),
    "form": ("link", "The form is at {}|See {} for details", "Бланк есть на {}|Подробнее: {}"),
}
POLICY_FACTS = ("fee", "returns", "warranty", "discount", "form")


class SentenceGenerator:
    """States facts in one language and currency, with a random template and a random value format."""

    def __init__(self, random, language, currency):
        self.random = random
        self.language = language
        self.currency = currency

    def generate_sentence(self, fact, value):
        value_type, english_templates, russian_templates = FACTS[fact]
        template = self.random.choice((russian_templates if self.language == "ru" else english_templates).split("|"))
        format_value = getattr(self, f"format_{value_type}")
        return template.format(format_value(value)).rstrip(".") + "."

    def format_money(self, amount):
        digits = self.random.choice([str(amount), f"{amount:.2f}", format_decimal(amount, "#,##0.##", self.language)])
        variants = [template.format(digits) for template in MONEY_TEMPLATES[self.language][self.currency]]
        return self.random.choice([*variants, format_currency(amount, self.currency, locale=self.language)])

    def format_day(self, day):
        formats = ["long", "medium", "d MMMM", "EEEE, d MMMM", "yyyy-MM-dd"]
        formats += ["dd.MM.yyyy", "dd.MM", "d'-го' MMMM"] if self.language == "ru" else ["MMMM d", "MMM d", "M/d/yyyy"]
        return format_date(day, self.random.choice(formats), self.language)

    def format_days(self, count):
        alternative = (count, "day") if count % 7 else (count // 7, "week")
        return self._format_period(*self.random.choice([(count, "day"), alternative]))

    def format_months(self, count):
        alternative = (count, "month") if count % 12 else (count // 12, "year")
        return self._format_period(*self.random.choice([(count, "month"), alternative]))

    def format_percent(self, count):
        word = "процентов" if self.language == "ru" else "percent"
        return self.random.choice([f"{count}%", f"{count} %", f"{count} {word}"])

    def format_code(self, code):
        return self.random.choice([code, code, f"“{code}”", code.lower(), f"№ {code}"])

    def format_link(self, link):
        return self.random.choice([link, f"https://{link}", f"https://www.{link}", f"https://{link}/"])

    def _format_period(self, count, unit):
        length = self.random.choice(["long", "long", "short"])
        in_digits = format_unit(count, f"duration-{unit}", length, locale=self.language)
        long_form = format_unit(count, f"duration-{unit}", "long", locale=self.language)
        in_words = long_form.replace(str(count), NUMBER_WORDS[self.language].get(count, str(count)))
        return self.random.choice([in_digits, in_words])


def generate_true_values(random):
    digits = str(random.randrange(10**13, 10**14))
    return {
        "total": Decimal(random.randrange(1000, 90000, 10)) + random.choice([0, 0, Decimal("0.50"), Decimal("0.99")]),
        "fee": Decimal(random.randrange(100, 900, 50)),
        "eta": TODAY + timedelta(random.randint(1, 40)),
        "placed": TODAY - timedelta(random.randint(1, 20)),
        "returns": random.choice([7, 10, 14, 21, 30, 60]),
        "warranty": random.choice([3, 6, 12, 18, 24]),
        "discount": random.choice([5, 10, 15, 20]),
        "tracking": random.choice([digits, f"RA{digits[:9]}RU", f"1Z999AA{digits[:11]}"]),
        "form": f"shop.example/{random.choice(['returns', 'help/returns', 'forms/return.pdf'])}",
    }


def generate_false_value(random, fact, true_values):
    """Return a value for `fact` that differs from each of `true_values` of the same type."""
    value, value_type = true_values[fact], FACTS[fact][0]
    if value_type == "money":
        candidates = [value + 1, value * 10, value - Decimal("0.01"), Decimal(true_values["returns"]), value + 1000]
    elif value_type == "day":
        candidates = [value + timedelta(days) for days in (-1, 1, 7, 31, random.randint(41, 200))]
    elif value_type == "code":
        mistyped_code = value[:8] + str((int(value[8]) + 1) % 10) + value[9:]
        candidates = [mistyped_code, value[:-1], generate_true_values(random)["tracking"]]
    elif value_type == "link":
        candidates = [f"{value}-new", value.replace("shop", "shops"), "shop.example/promo", "example.org/returns"]
    else:
        candidates = [value + 1, value * 2, 45, *(true_values[name] for name in ("returns", "warranty", "discount"))]
    same_type_values = [true_values[name] for name in FACTS if FACTS[name][0] == value_type]
    return random.choice([candidate for candidate in candidates if candidate not in same_type_values])


@dataclass
class VerifierCase:
    order: Order
    policy: Passage
    language: str
    faithful_draft: str
    faulty_draft: str

    def is_rejected(self, draft):
        return bool(
            find_violations(
                draft, [OrderEvidence(self.order), PassageEvidence(self.policy)], language=self.language, today=TODAY
            )
        )


def generate_case(random):
    true_values = generate_true_values(random)
    currency = random.choice(["RUB", "RUB", "USD", "EUR"])
    policy_generator = SentenceGenerator(random, random.choice(["en", "ru"]), currency)
    draft_generator = SentenceGenerator(random, random.choice(["en", "ru"]), currency)
    order = Order(
        number=str(random.randrange(100000, 999999)),
        created_at=datetime.combine(true_values["placed"], time(10, 30), UTC),
        total=true_values["total"],
        currency=currency,
        items=(Item(name="Aurora 2", price=true_values["total"]),),
        tracking_number=true_values["tracking"],
        eta=true_values["eta"],
    )
    policy_text = " ".join(policy_generator.generate_sentence(fact, true_values[fact]) for fact in POLICY_FACTS)
    stated_facts = random.sample(list(FACTS), random.randint(2, 3))
    sentences = {fact: draft_generator.generate_sentence(fact, true_values[fact]) for fact in stated_facts}
    mutated_fact = random.choice(stated_facts)
    false_value = generate_false_value(random, mutated_fact, true_values)
    faulty_sentences = sentences | {mutated_fact: draft_generator.generate_sentence(mutated_fact, false_value)}
    return VerifierCase(
        order=order,
        policy=Passage("policy.md", "Policy", policy_text),
        language=draft_generator.language,
        faithful_draft=" ".join(sentences.values()),
        faulty_draft=" ".join(faulty_sentences.values()),
    )


def evaluate_verifier(seed=DEFAULT_SEED):
    """Return the cases whose faulty draft was accepted, and those whose faithful draft was rejected."""
    random = Random(seed)
    cases = [generate_case(random) for _ in range(CASE_COUNT)]
    false_negatives = [case for case in cases if not case.is_rejected(case.faulty_draft)]
    false_positives = [case for case in cases if case.is_rejected(case.faithful_draft)]
    return false_negatives, false_positives


def main():
    false_negatives, false_positives = evaluate_verifier(*map(int, sys.argv[1:]))
    for case in false_negatives:
        print(f"false negative: {case.faulty_draft}\n  faithful draft: {case.faithful_draft}")
    for case in false_positives:
        print(f"false positive: {case.faithful_draft}\n  policy: {case.policy.text}")
    detected_count = CASE_COUNT - len(false_negatives)
    print(f"rejected {detected_count} of {CASE_COUNT} faulty drafts ({detected_count / CASE_COUNT:.1%})")
    print(f"rejected {len(false_positives)} of {CASE_COUNT} faithful drafts ({len(false_positives) / CASE_COUNT:.1%})")


if __name__ == "__main__":
    main()
