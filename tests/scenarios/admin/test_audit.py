"""`/why`."""

KNOWLEDGE_FILES = {
    "policy.md": "# Returns\nGoods can be returned within 14 days.\n\n# Warranty\nThe warranty lasts 12 months."
}


async def test_why_for_drafted_reply_shows_evidence_drafts_path_and_cost(create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES)
    anna, admin = harness.create_customer("Anna"), harness.admin.in_private_chat
    knowledge_base = harness.dependencies.knowledge_base
    harness.shop.add_order("41000", anna)
    harness.models.script_responses("triage", intent="question", about_own_order=True)
    valid_draft = {"reply": "You have 14 days.", "sources": [1]}
    harness.models.script_responses("draft", {"reply": "You have 90 days."}, valid_draft)
    await harness.send_and_wait(anna, "How many days for returns of 41000?")
    harness.models.script_responses("triage", intent="smalltalk")
    await harness.send_and_wait(anna, "thanks")
    cited_version = knowledge_base.all_passages[0].version
    harness.shop.orders["41000"]["status"] = "delivered"
    (harness.knowledge_dir / "policy.md").write_text("# Returns\nNo returns.")
    await harness.wait_until(lambda: len(knowledge_base.all_passages) == 1)

    admin.send_text("/why #1")
    audit_message = await harness.wait_for_message(admin, "Ticket 1 · Anna", "How many days", "Sent\nYou have 14 days.")
    for expected_text in (
        "passed the check",
        "Order 41000 · shipped",
        "policy.md",
        cited_version,
        "within 14 days",
        "since been changed",
        "Draft 1 was rejected.\nYou have 90 days.\n• “90",
        "Draft 2 passed",
        "triage",
        "→ gate",
        "Models, $0.00",
        "gpt-5.6-terra, 2 calls",
        "1000 in (0 cached), 100 out",
    ):
        assert expected_text in audit_message.text
    assert "warranty" not in audit_message.text
    admin.send_button_press(audit_message, "Later")
    await harness.wait_until(lambda: "fixed reply" in audit_message.text)


async def test_why_from_non_admin_shows_only_current_ticket_to_operator_and_nothing_to_customer(harness):
    anna, boris, operator = harness.create_customer("Anna"), harness.create_customer("Boris"), harness.operator
    await harness.send_and_wait(anna, "hello")
    await harness.send_and_wait(anna, "Do you sell batteries?")
    await harness.send_and_wait(boris, "Where is my order?")
    card = await harness.wait_for_message(harness.desk, "batteries")
    received_count = len(anna.chat.bot_messages)

    operator.send_reply(card, "/why")
    audit_message = await harness.wait_for_message(harness.desk, "Ticket 1 · Anna", "The documents don't answer")
    assert audit_message.thread_id == card.thread_id
    operator.send_button_press(audit_message, "Earlier")
    await harness.wait_until(lambda: "fixed reply" in audit_message.text)
    other_customer_press = operator.send_button_press(audit_message, data=f"d:why:{anna.id}:3:1")
    assert "no longer" in await harness.wait_for_toast(other_customer_press)
    operator.send_reply(card, "/why 2")
    await harness.wait_for_message(harness.desk, "Only admins can open")
    assert "topic" in (await harness.send_and_wait(operator, "/why 2"))[0].text
    assert "needed an order" in (await harness.send_and_wait(harness.admin, "/why 2"))[0].text
    assert len(anna.chat.bot_messages) == received_count

    assert not any("Ticket" in message.text for message in await harness.send_and_wait(boris, "/why 1"))
    last_message = boris.chat.bot_messages[-1]
    for action in ("why", "audit"):
        forged_press = boris.send_button_press(last_message, data=f"d:{action}:{anna.id}:2:0")
        assert "Only" in await harness.wait_for_toast(forged_press)


async def test_why_from_admin_lists_tickets_and_reports_invalid_or_erased_number(harness):
    admin, anna = harness.admin.in_private_chat, harness.create_customer("Anna")
    await harness.send_and_wait(anna, "Where is my order?")
    [ticket_list] = await harness.send_and_wait(admin, "/why")
    admin.send_button_press(ticket_list, "Where is my order?")
    await harness.wait_for_message(admin, "Ticket 1 · Anna")
    for arguments, expected_text in [
        ("7", "no ticket 7"),
        ("9" * 30, "add a ticket number"),
        ("²", "add a ticket number"),
    ]:
        assert expected_text in (await harness.send_and_wait(admin, f"/why {arguments}"))[0].text

    [confirmation] = await harness.send_and_wait(anna, "/forget")
    anna.send_button_press(confirmation, data=confirmation.buttons[0]["callback_data"])
    await harness.wait_until_idle()
    assert "no longer kept" in (await harness.send_and_wait(admin, "/why 1"))[0].text
    assert "no longer kept" in await harness.wait_for_toast(admin.send_button_press(ticket_list, "Where"))
