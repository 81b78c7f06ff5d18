"""An answer that corrects an offered address never leaves the old address, or only a part, to be confirmed."""

import pytest

from graph.offline.reasoner import OfflineReasoner
from tests.graph.harness import create_order, create_triage

ENGLISH_ADDRESS = "418 Maple Ave Apt 12, Denver"
RUSSIAN_ADDRESS = "Тула, пр. Ленина 40, кв 3"


async def offer_address(harness, address):
    harness.shop.orders = [create_order("41000", status="processing")]
    await harness.run_turn(f"41000: {address}", create_triage("change_order", "41000", new_address=address))


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize(
    ("address", "text"),
    [
        (ENGLISH_ADDRESS, "damn apt 21 mate"),
        (ENGLISH_ADDRESS, "apt 12 is wrong"),
        (ENGLISH_ADDRESS, "it is Marple, not Maple"),
        (RUSSIAN_ADDRESS, "кв 30 конечно же"),
        (RUSSIAN_ADDRESS, "и не Ленина а Бутлерова, совсем уже"),
    ],
)
async def test_correction_that_cannot_be_applied_asks_for_whole_address(harness, address, text, has_model):
    await offer_address(harness, address)
    if has_model:
        result = await harness.run_turn(text, create_triage("change_order", "41000", detail="address"))
    else:
        result = await harness.run_turn(text, reasoner=OfflineReasoner())
    assert result.prompt.kind == "address"


@pytest.mark.parametrize(
    ("address", "text", "expected_address"),
    [
        (ENGLISH_ADDRESS, "ugh its apt 21 sry", "418 Maple Ave Apt 21, Denver"),
        (RUSSIAN_ADDRESS, "кв 30 то есть", "Тула, пр. Ленина 40, кв 30"),
    ],
)
async def test_correction_of_numbered_part_needs_no_model(harness, address, text, expected_address):
    await offer_address(harness, address)
    assert (await harness.run_turn(text)).prompt.request["new_address"] == expected_address


@pytest.mark.parametrize(
    "text",
    [
        "please change the address soon",
        "yes, Maple Ave is right",
        "да, всё верно",
        "Apt 12 looks good",
        "I'm not in Denver until Friday",
        "I'm at the office 9 to 5",
        "буду дома 15 января",
    ],
)
async def test_answer_that_corrects_nothing_keeps_address(harness, text):
    await offer_address(harness, ENGLISH_ADDRESS)
    result = await harness.run_turn(text, create_triage("change_order", "41000", detail="address"))
    assert result.prompt.request["new_address"] == ENGLISH_ADDRESS


async def test_answer_that_identifies_order_keeps_address(harness):
    harness.shop.orders = [create_order(number, status="processing") for number in ("41000", "41001")]
    await harness.run_turn(f"send it to {ENGLISH_ADDRESS}", create_triage("change_order", new_address=ENGLISH_ADDRESS))
    result = await harness.run_turn("41000, the one going to apt 5", create_triage("change_order", "41000"))
    assert (result.prompt.kind, result.prompt.request["new_address"]) == ("confirmation", ENGLISH_ADDRESS)
