"""CPU time of the text functions on repetitive input: `python -m tests.benchmarks.pathological_text`.

Exits with status 1 if a call exceeds MAX_CPU_SECONDS, which indicates superlinear backtracking in a pattern.
"""

import sys
import time

from graph.text.address_parts import disputes_address
from graph.text.amounts import parse_typed_amount
from graph.text.items import has_item_limit, has_item_object, match_mentioned_items, requests_everything
from graph.text.language import detect_language
from graph.text.order_numbers import (
    extract_labelled_order_numbers,
    extract_order_numbers,
    has_order_number,
    is_bare_order_number,
)
from graph.text.payment_cards import mask_card_numbers
from graph.text.praise import split_praise
from graph.text.redaction import redact_personal_data
from graph.text.references import find_ordinal_index, is_bare_counterpart, refers_to_all_orders, refers_to_counterpart
from graph.text.request_details import detect_request_detail
from graph.text.short_replies import (
    is_address_like,
    is_consent,
    is_correction,
    is_filler,
    is_status_question,
)
from graph.text.withdrawals import find_withdrawal
from graph.verification.evidence import PassageEvidence
from graph.verification.order_evidence import OrderEvidence
from graph.verification.verifier import MAX_REPLY_LENGTH, find_violations
from tests.graph.harness import TODAY, WARRANTY, create_order

MAX_CPU_SECONDS = 0.5
MAX_MESSAGE_LENGTH = 4096
FRAGMENTS = [
    *"1aЯ .*²٣😀\n\0\ud800",
    *("1 ", "1-", "4111 ", "a.", "a-", "a@", "+1", "Аа ", "one ", "I ask ", "заказ ", "заказ 1 "),
    *("*" * 90 + "x", "1." * 12 + "!"),
]
TEXT_FUNCTIONS = {
    "amounts": parse_typed_amount,
    "payment_cards": mask_card_numbers,
    "language": detect_language,
    "order_numbers": lambda text: (
        extract_order_numbers(text),
        extract_labelled_order_numbers(text),
        is_bare_order_number(text),
        has_order_number(text, "11"),
    ),
    "redaction": lambda text: redact_personal_data(text, ["Анна", "Linden Lane 7"]),
    "short_replies": lambda text: (
        find_withdrawal(text),
        split_praise(text),
        has_item_limit(text),
        has_item_object(text),
        requests_everything(text),
        disputes_address(text, "Linden Lane 7"),
        refers_to_counterpart(text),
        is_bare_counterpart(text),
        is_status_question(text),
        is_consent(text),
        is_correction(text),
        is_filler(text),
    ),
    "references": lambda text: (
        find_ordinal_index(text),
        refers_to_all_orders(text),
        match_mentioned_items(text, ["Aurora headphones"]),
    ),
    "request_details": lambda text: (is_address_like(text), detect_request_detail("order_problem", "none", text)),
    "verifier": lambda text: find_violations(
        text[-MAX_REPLY_LENGTH:],
        [OrderEvidence(create_order("41000")), PassageEvidence(WARRANTY)],
        language="en",
        today=TODAY,
    ),
}


def build_repetitive_message(fragment):
    """Repeat `fragment` to the maximum length, and end with a different character to force backtracking."""
    return (fragment * MAX_MESSAGE_LENGTH)[: MAX_MESSAGE_LENGTH - 1] + "x"


def measure_cpu_seconds(function, text):
    start_time = time.thread_time()
    function(text)
    return time.thread_time() - start_time


def main():
    exit_status = 0
    for name, function in TEXT_FUNCTIONS.items():
        function("compiles the patterns 1")
        seconds, fragment = max(
            (measure_cpu_seconds(function, build_repetitive_message(fragment)), fragment) for fragment in FRAGMENTS
        )
        print(f"{name:<16}{seconds * 1000:>8.1f} ms on {fragment[:20]!r}")
        if seconds > MAX_CPU_SECONDS:
            exit_status = 1
    return exit_status


if __name__ == "__main__":
    sys.exit(main())
