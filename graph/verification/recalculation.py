"""Recomputes a draft's calculations, and checks where each operand comes from."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from datetime import date

from graph.verification.arithmetic import Quantity, Value, compare_values, evaluate_operation, format_value, parse_value
from graph.verification.calculation import Calculation
from graph.verification.claim import Fact, Violation
from graph.verification.customer_figures import CustomerFigures
from graph.verification.dates import build_date_facts
from graph.verification.facts import build_day_facts, extract_claims
from graph.verification.vocabulary import get_vocabulary

MAX_CALCULATIONS = 12
MAX_IMPLICIT_COUNT = 10  # a count up to this is usually implied or spelled out ("both", "two"), so it needs no source


@dataclass
class Recalculation:
    """Evaluates calculations in order, so that a result may be an operand of a later one."""

    evidence_facts: Set[Fact]
    customer_figures: CustomerFigures
    today: date
    result_facts: set[Fact] = field(default_factory=set)  # what the reply may state because of the calculations
    customer_operands: list[str] = field(default_factory=list)  # those that only the customer's messages support
    violations: list[Violation] = field(default_factory=list)

    def check_calculations(self, calculations: Sequence[Calculation]) -> None:
        if len(calculations) > MAX_CALCULATIONS:
            self.violations.append(Violation("calculation", f"more than {MAX_CALCULATIONS} calculations"))
            return
        for calculation in calculations:
            try:
                self._check_calculation(calculation)
            except ValueError as error:
                self.violations.append(Violation("calculation", f"{calculation.expression}: {error}"))
            except ArithmeticError:
                self.violations.append(Violation("calculation", f"{calculation.expression}: the result is too large"))

    def _check_calculation(self, calculation: Calculation) -> None:
        operands = [parse_value(operand) for operand in calculation.operands]
        result = evaluate_operation(calculation.operation, operands)
        # A count without a source may scale an amount, but must not be added to one.
        allows_counts = calculation.operation in ("multiply", "divide") or all(map(_is_unitless, operands))
        for text, operand in zip(calculation.operands, operands, strict=True):
            if not (allows_counts and _is_implicit_count(operand)):
                self._check_operand(text, operand)

        if not _is_same_result(result, calculation.result):
            expected = result if isinstance(result, str) else format_value(result)
            self.violations.append(
                Violation("calculation", f"{calculation.expression} → {expected} (≠ {calculation.result})")
            )
        if not isinstance(result, str):
            self.result_facts |= self._build_facts(result)

    def _check_operand(self, text: str, operand: Value) -> None:
        facts = self.evidence_facts | self.result_facts
        if isinstance(operand, date):
            if operand == self.today:
                self.result_facts |= build_date_facts(operand.year, operand.month, operand.day)
                return
            is_supported = ("date", operand.year, operand.month, operand.day) in facts
            is_from_customer = not is_supported and self.customer_figures.has_day(operand, self.today)
        else:
            claims = extract_claims(format_value(operand), get_vocabulary("en"))
            interpretations = {fact for claim in claims for fact in claim.interpretations}
            if not self.customer_figures.vocabulary.is_complete:  # the evidence may name the unit in another language
                interpretations.add(("number", operand.number))
            is_supported = not facts.isdisjoint(interpretations)
            is_from_customer = not is_supported and any(map(self.customer_figures.has_claim, claims))

        if is_from_customer:
            self.customer_operands.append(text)
            self.result_facts |= self._build_facts(operand)
        elif not is_supported:
            self.violations.append(Violation("quantity", text))

    def _build_facts(self, value: Value) -> set[Fact]:
        if isinstance(value, date):
            return build_day_facts(value, self.today)
        claims = extract_claims(format_value(value), get_vocabulary("en"))
        return {fact for claim in claims for fact in claim.supported_facts}


def _is_unitless(value: Value) -> bool:
    return isinstance(value, Quantity) and not value.unit


def _is_implicit_count(value: Value) -> bool:
    return isinstance(value, Quantity) and not value.unit and 0 < value.number <= MAX_IMPLICIT_COUNT


def _is_same_result(result: Value | str, declared_result: str) -> bool:
    if isinstance(result, str):
        return result == declared_result.strip()
    try:
        return compare_values(result, parse_value(declared_result)) == "="
    except ValueError:
        return False
