"""Signing and verification of /start payloads."""

import base64
import re
from datetime import date
from pathlib import Path

import pytest

from graph.errors import SetupError
from storage.orders.signed_links import OrderLink, sign_link, verify_payload

CREATION_DATE = date(2027, 1, 8)


@pytest.mark.parametrize("creation_date", [None, CREATION_DATE])
@pytest.mark.parametrize("number", ["7", "1000001:17", "ЦБ-00004412", "0f203a5f-7734-11eb-0a80-026b0001f435"])
def test_signed_payload_fits_telegram_limit_and_verifies(number, creation_date):
    payload = sign_link("secret", OrderLink(f"#{number}", creation_date))
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", payload)
    assert verify_payload("secret", payload) == OrderLink(number, creation_date)


@pytest.mark.parametrize("link", [OrderLink("100123"), OrderLink("100123", CREATION_DATE)])
def test_altered_payload_or_wrong_secret_is_rejected(link):
    payload = sign_link("secret", link)
    altered_payloads = [
        payload[:index] + ("A" if payload[index] != "A" else "B") + payload[index + 1 :]
        for index in range(len(payload))
    ]
    truncated_payloads = [payload[:end] for end in range(len(payload))]
    for invalid_payload in [*altered_payloads, *truncated_payloads, payload + "AAAA", "100123", "привет"]:
        assert verify_payload("secret", invalid_payload) is None
    assert verify_payload("another", payload) is None
    assert verify_payload("", sign_link("", link)) is None


def test_undated_signature_is_rejected_in_dated_form():
    payload_bytes = base64.urlsafe_b64decode(sign_link("secret", OrderLink("10041")) + "==")
    dated_payload = base64.urlsafe_b64encode(payload_bytes[:10] + payload_bytes[12:]).decode()
    assert verify_payload("secret", dated_payload) is None


def test_undated_payload_of_first_release_verifies():
    assert verify_payload("an-example-secret", "EIeb7Prtn6epA0nXMTAwMQ") == OrderLink("1001")


@pytest.mark.parametrize(
    ("link", "expected_message"), [(OrderLink("1" * 37), "36 bytes"), (OrderLink("1", date(1969, 1, 1)), "1969-01-01")]
)
def test_signing_value_out_of_range_raises_setup_error(link, expected_message):
    with pytest.raises(SetupError, match=expected_message):
        sign_link("secret", link)


def test_documented_python_example_produces_same_link():
    manual = (Path(__file__).parents[3] / "docs/order-ownership.md").read_text(encoding="utf-8")
    namespace = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], namespace)
    url = namespace["order_link"]("example_shop_bot", "an-example-secret", "1001", CREATION_DATE)
    payload = sign_link("an-example-secret", OrderLink("1001", CREATION_DATE))
    assert url == f"https://t.me/example_shop_bot?start={payload}"
    assert url in manual
