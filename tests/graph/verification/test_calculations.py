from datetime import UTC, date, datetime

import pytest

from graph.domain.order import Order
from graph.domain.passage import Passage
from graph.verification.arithmetic import evaluate_operation, format_value, parse_value
from graph.verification.calculation import Calculation
from graph.verification.evidence import PassageEvidence
from graph.verification.order_evidence import OrderEvidence
from graph.verification.recalculation import MAX_CALCULATIONS
from graph.verification.verifier import check_draft

POLICY = "Returns take 30 days. A mug is $16 and a jacket is $129. Delivery is free from $75. SPRING gives 20% off."
ORDER = Order(number="41000", delivered_at=datetime(2027, 3, 5, 13, tzinfo=UTC), eta=date(2027, 3, 19))


def check_reply(reply, *equations, customer_text="", quoted_figures=(), language="en", policy=POLICY):
    """Check `reply`. Each of `equations` is an operation, its operands and its result, separated by "|"."""
    calculations = [
        Calculation(operation=operation, operands=operands, result=result)
        for operation, *operands, result in (equation.split("|") for equation in equations)
    ]
    return check_draft(
        reply,
        [PassageEvidence(Passage("policy.md", "Policy", policy)), OrderEvidence(ORDER)],
        language=language,
        today=date(2027, 3, 17),
        calculations=calculations,
        quoted_figures=quoted_figures,
        customer_text=customer_text,
    )


@pytest.mark.parametrize(
    ("operation", "operands", "expected"),
    [
        ("add", ["2027-03-05", "30 days"], "2027-04-04"),
        ("add", ["2 weeks", "Friday 2027-03-05 13:00"], "2027-03-19"),
        ("add", ["2027-03-15", "5 business days"], "2027-03-22"),
        ("add", ["2027-03-20", "1 business day"], "2027-03-22"),
        ("add", ["2027-03-12", "10 дней", "5 рабочих дней"], "2027-03-29"),
        ("add", ["2027-03-16", "48 hours"], "2027-03-18"),
        ("add", ["2027-01-31", "1 month"], "2027-02-28"),
        ("add", ["2028-02-29", "2 years"], "2030-02-28"),
        ("subtract", ["2027-03-22", "1 business day"], "2027-03-19"),
        ("days_between", ["2027-03-17", "2027-03-04"], "13 days"),
        ("business_days_between", ["2027-03-03", "2027-03-17"], "10 business days"),
        ("business_days_between", ["2027-03-19", "2027-03-22"], "1 business day"),
        ("add", ["$59", "6.95 USD", "16 USD"], "81.95 USD"),
        ("add", ["1 kg", "500 g"], "1.50 kg"),
        ("subtract", ["7 000 ₽", "6200"], "800 RUB"),
        ("subtract", ["129 USD", "20%"], "103.20 USD"),
        ("multiply", ["15%", "8990 RUB"], "1348.50 RUB"),
        ("multiply", ["2 kg", "0.125 EUR"], "0.25 EUR"),
        ("divide", ["100 USD", "3"], "33.33 USD"),
    ],
)
def test_evaluate_operation_valid_operands_return_expected_value(operation, operands, expected):
    assert format_value(evaluate_operation(operation, list(map(parse_value, operands)))) == expected


@pytest.mark.parametrize(
    "equation",
    [
        "add|2027-03-05|30|2027-04-04",
        "add|2027-03-05|2027-03-19|2027-04-04",
        "add|2027-02-30|30 days|2027-04-04",
        "add|9999-12-31|30 days|2027-04-04",
        "add|2027-03-05|99999999999 business days|2027-04-04",
        "add|16 USD|30 days|46 USD",
        "add|16 USD|16 USD",
        "divide|16 USD|0|0",
        "multiply|999999999999999999|999999999999999999|1",
        "compare|2027-03-05|16 USD|<",
        "compare|16 USD|75 USD|>",
        "add|a mug|16 USD|32 USD",
        "add|16 USD|129 USD|145 EUR",
    ],
)
def test_check_draft_invalid_calculation_is_a_violation(equation):
    assert [violation.kind for violation in check_reply("Yes.", equation).violations] == ["calculation"]


def test_check_draft_too_many_calculations_are_a_violation():
    violations = check_reply("Yes.", *["compare|16 USD|75 USD|<"] * (MAX_CALCULATIONS + 1)).violations
    assert violations == [("calculation", f"more than {MAX_CALCULATIONS} calculations")]


def test_check_draft_result_supports_reply_and_later_calculation():
    equations = "multiply|16 USD|2|32 USD", "subtract|75 USD|32 USD|43 USD"
    assert check_reply("Two mugs are $32, so add $43 more.", *equations).violations == []


def test_check_draft_computed_date_supports_only_its_own_weekday():
    equation = "add|2027-03-05|30 days|2027-04-04"
    assert check_reply("Send it so that we receive it on Sunday, 4 April.", equation).violations == []
    assert check_reply("Send it so that we receive it on Monday, 4 April.", equation).violations == [("date", "Monday")]


@pytest.mark.parametrize(
    ("equation", "operand"),
    [
        ("add|2027-03-05|45 days|2027-04-19", "45 days"),
        ("add|2027-03-05|30 business days|2027-04-16", "30 business days"),
        ("add|2027-03-06|30 days|2027-04-05", "2027-03-06"),
        ("add|75 USD|5|80 USD", "5"),
    ],
)
def test_check_draft_operand_without_source_is_a_violation(equation, operand):
    assert [violation.quote for violation in check_reply("Yes.", equation).violations] == [operand]


def test_check_draft_operand_may_come_from_passage_in_another_language():
    equation = "add|2027-03-19|5 business days|2027-03-26"
    assert check_reply("Bis 26. März.", equation, language="de", policy="Nach 5 Werktagen.").violations == []


@pytest.mark.parametrize(
    ("customer_text", "reply", "equation", "operand"),
    [
        ("my cart is 62", "With $62 you need $13 more.", "subtract|75 USD|62 USD|13 USD", "62 USD"),
        ("here by Saturday?", "It should arrive by Saturday.", "compare|2027-03-19|2027-03-20|<", "2027-03-20"),
        ("I leave on the 25th", "It is due before 25 March.", "compare|2027-03-19|2027-03-25|<", "2027-03-25"),
    ],
)
def test_check_draft_customer_operand_is_accepted_and_reported(customer_text, reply, equation, operand):
    result = check_reply(reply, equation, customer_text=customer_text)
    assert result.violations == []
    assert result.customer_figures == [operand]


@pytest.mark.parametrize(
    ("figure", "customer_text", "quoted_figures", "is_accepted"),
    [
        ("50%", "is there 50% off?", ["50%"], True),
        ("50%", "is there 50% off?", [], False),
        ("50%", "is there a discount?", ["50%"], False),
        ("deals.example/sale", "is deals.example/sale yours?", ["deals.example/sale"], False),
    ],
)
def test_check_draft_customer_figure_must_be_declared_and_typed(figure, customer_text, quoted_figures, is_accepted):
    result = check_reply(f"There is no {figure} offer.", customer_text=customer_text, quoted_figures=quoted_figures)
    assert (not result.violations) == is_accepted
