"""SHOP_NAME and TEXTS_FILE."""

import pytest

from graph.errors import SetupError


async def test_customer_sees_shop_name_and_overridden_text(create_harness, tmp_path):
    texts_file = tmp_path / "texts.toml"
    texts_file.write_text('[en.status]\nshipped = "{shop} has sent <b>{number}</b>!"')
    harness = await create_harness(has_models=False, shop_name="Tea & Co", texts_file=texts_file)
    customer = harness.create_customer()
    harness.shop.add_order("41000", customer)
    [welcome] = await harness.send_and_wait(customer, "/start")
    assert "support bot of Tea & Co" in welcome.text
    [reply] = await harness.send_and_wait(customer, "Where is my order 41000?")
    assert reply.text.startswith("Tea & Co has sent <b>41000</b>!")


async def test_missing_texts_file_prevents_start(create_harness, tmp_path):
    with pytest.raises(SetupError, match=r"TEXTS_FILE .* cannot be read"):
        await create_harness(texts_file=tmp_path / "missing.toml")


@pytest.mark.parametrize(
    ("shop_name", "mention", "is_sent"),
    [("Tea 24", "Tea 24", True), ("tea.com", "tea.com", True), ("tea.com", "tea.com/free", False)],
)
async def test_draft_may_use_exactly_the_shop_name(create_harness, shop_name, mention, is_sent):
    harness = await create_harness(shop_name=shop_name, knowledge_files={"gifts.md": "# Gifts\nWe wrap gifts."})
    draft = f"Yes, we wrap gifts at {mention}."
    harness.models.script_responses("triage", intent="question")
    harness.models.script_responses("draft", reply=draft, sources=[1])
    replies = await harness.send_and_wait(harness.create_customer(), "Do you wrap gifts?")
    assert any(draft in reply.text for reply in replies) == is_sent
