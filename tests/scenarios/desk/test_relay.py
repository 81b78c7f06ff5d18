import pytest

from tests.scenarios.setup_steps import create_handed_off_ticket, get_received_text, press_button

MEDIA_KINDS = ("photo", "video", "document", "audio", "voice", "video_note", "animation", "sticker")
LOCATION = {"location": {"latitude": 55.75, "longitude": 37.62}}


@pytest.mark.parametrize("desk_type", ["forum", "supergroup", "group"])
async def test_every_message_kind_is_relayed_in_both_directions(create_harness, desk_type):
    harness = await create_harness(desk_type=desk_type)
    anna, card = await create_handed_off_ticket(harness)
    for user, send_options in ((anna, {}), (harness.operator, {"reply_to": card})):
        for kind in MEDIA_KINDS:
            user.send_media(kind, **send_options)
        user.post_message(LOCATION, **send_options)
        user.send_album([b"1", b"2", b"3"], **send_options)
    await harness.wait_until_idle()
    for chat in (anna.chat, harness.desk):
        media_messages = [message for message in chat.bot_messages if message.kind != "text"]
        assert [message.kind for message in media_messages] == [*MEDIA_KINDS, "location", "photo", "photo", "photo"]
        assert len({message.media_group_id for message in media_messages[-3:]}) == 1
        assert media_messages[-1].media_group_id
    await harness.send_and_wait(harness.operator, "Got the photo", reply_to=harness.desk.bot_messages[-1])
    assert anna.chat.bot_messages[-1].text == "Got the photo"


async def test_relay_preserves_formatting_replies_and_edits(harness):
    anna, card = await create_handed_off_ticket(harness)
    await press_button(harness, harness.operator, card, "Take")
    bold_entities = [{"type": "bold", "offset": 3, "length": 4}]
    question = anna.send_text("😀 very late", entities=bold_entities)
    relayed_message = await harness.wait_for_message(harness.desk, "very late")
    answer = harness.operator.send_reply(relayed_message, "It comes on Monday")
    relayed_answer = await harness.wait_for_message(anna, "on Monday")
    assert relayed_message.entities == bold_entities
    assert relayed_answer.reply_to is question
    harness.operator.edit_message(answer, "It comes on Tuesday")
    anna.edit_message(question, "a bit late")
    anna.send_reply(relayed_answer, "Thank you")
    await harness.wait_until_idle()
    assert (relayed_answer.text, relayed_message.text) == ("It comes on Tuesday", "a bit late")
    assert harness.desk.bot_messages[-1].reply_to is answer


async def test_markup_in_name_is_literal_and_long_text_is_relayed_in_full(harness):
    anna = harness.create_customer("<b>Аня_*[😀&")
    long_text = "5 < 7 & <i>так</i> 😀 " * 190 + "ФИНИШ"
    await harness.send_and_wait(anna, f"/human {long_text}")
    await harness.send_and_wait(anna, long_text)
    assert anna.profile["first_name"] in harness.desk.bot_messages[0].text
    assert "".join(message.text for message in harness.desk.bot_messages[1:]).count(long_text) == 2


@pytest.mark.parametrize("desk_type", ["forum", "supergroup"])
async def test_notes_and_mistyped_commands_are_not_relayed(create_harness, desk_type):
    harness = await create_harness(desk_type=desk_type)
    anna, card = await create_handed_off_ticket(harness)
    message_count = len(anna.chat.bot_messages)
    for text in (
        "/note SECRET",
        "/nite SECRET",
        "/ note SECRET",
        "\\note SECRET",
        ".тщеу SECRET",
        "@Ivan /note SECRET",
        "/note@other SECRET",
    ):
        note = harness.operator.send_reply(card, text)
    harness.operator.edit_message(note, "SECRET, corrected")
    harness.operator.send_media("photo", caption="/note SECRET", reply_to=card)
    harness.operator.send_album([b"1", b"2"], caption="/note SECRET", reply_to=card)
    harness.operator.post_message({"pinned_message": card.to_json()}, reply_to=card)
    harness.operator.send_reply(note, "SECRET, again")
    harness.operator.post_message(
        {"rich_message": {"blocks": [{"type": "paragraph", "text": "/note SECRET"}]}}, reply_to=card
    )
    harness.operator.send_text("SECRET, to the whole group")
    await harness.wait_until_idle()
    assert len(anna.chat.bot_messages) == message_count


async def test_replies_to_note_are_not_relayed(harness):
    anna, card = await create_handed_off_ticket(harness)
    last_message = harness.operator.send_reply(card, "/note SECRET")
    for colleague in (harness.create_member("Ivan"), harness.operator):
        last_message = colleague.send_reply(last_message, "SECRET, I agree")
    await harness.wait_until_idle()
    assert "SECRET" not in get_received_text(anna)
    assert harness.desk.bot_messages[-1].reply_to is last_message


async def test_sticker_backlog_of_one_customer_does_not_delay_another_card(harness):
    anna, _ = await create_handed_off_ticket(harness)
    blocker = harness.telegram.block_calls("copyMessage")
    for _ in range(10):
        anna.send_media("sticker")
    await blocker.wait_for_hits()
    harness.create_customer("Boris").send_text("/human please")
    await harness.wait_until_idle(include_outbox=False)
    blocker.release_calls()
    await harness.wait_until_idle()
    assert [message.kind for message in harness.desk.bot_messages[1:]] == ["sticker", "text", *["sticker"] * 9]


@pytest.mark.parametrize("command", ["/help", "/start", "/problem"])
async def test_customer_text_after_command_is_handled_as_message(harness, command):
    harness.models.script_responses("triage", intent="complaint")
    harness.create_customer().send_text(f"{command} my parcel is broken")
    await harness.wait_for_message(harness.desk, "my parcel is broken")


@pytest.mark.parametrize("is_anonymous", [False, True])
async def test_reply_to_colleague_without_topics_is_not_relayed(create_harness, is_anonymous):
    harness = await create_harness(desk_type="supergroup")
    anna, card = await create_handed_off_ticket(harness)
    inna, ivan = (harness.create_member(name, "administrator", is_anonymous=is_anonymous) for name in ("Inna", "Ivan"))
    answer = inna.send_reply(card, "Hello, Anna")
    await harness.wait_for_message(anna, "Hello, Anna")
    await harness.send_and_wait(ivan, "She is a difficult one", reply_to=answer)
    assert "difficult" not in get_received_text(anna)


async def test_reply_that_matches_no_customer_gets_notice(harness):
    [listing] = await harness.send_and_wait(harness.operator, "/queue")
    [notice] = await harness.send_and_wait(harness.operator, "Hello?", reply_to=listing)
    assert "wasn't sent" in notice.text


async def test_message_from_anonymous_admin_is_relayed(harness):
    anna, card = await create_handed_off_ticket(harness)
    await harness.send_and_wait(
        harness.create_member("Ivan", "administrator", is_anonymous=True), "Hello from the team", reply_to=card
    )
    assert "Hello from the team" in get_received_text(anna)


async def test_queued_customer_messages_are_merged_and_block_closing(harness):
    anna, card = await create_handed_off_ticket(harness)
    blocker = harness.telegram.block_calls("sendMessage", predicate=lambda params: params["chat_id"] == harness.desk.id)
    anna.send_text("one")
    await blocker.wait_for_hits()
    anna.send_text("two")
    last_message = anna.send_text("three")
    await harness.wait_until_idle(include_outbox=False)
    harness.operator.send_reply(card, "/close")
    await harness.wait_until_idle(include_outbox=False)
    blocker.release_calls()
    await harness.wait_until_idle()
    assert [message.text[:10] for message in harness.desk.bot_messages[1:]] == ["one", "two\nthree", "Not closed"]
    anna.edit_message(last_message, "four")
    edit = await harness.wait_for_message(harness.desk, "Edited:\nfour")
    assert edit.reply_to.text == "two\nthree"


async def test_edit_of_message_deleted_by_customer_is_sent_as_new_message(harness):
    anna, card = await create_handed_off_ticket(harness)
    answer = harness.operator.send_reply(card, "Come at 11")
    anna.delete_message(await harness.wait_for_message(anna, "Come at 11"))
    harness.operator.edit_message(answer, "Come at 12")
    await harness.wait_for_message(anna, "Come at 12")


async def test_card_number_in_album_caption_is_masked_in_desk(harness):
    anna, card = await create_handed_off_ticket(harness)
    await press_button(harness, harness.operator, card, "Take")
    anna.send_album([b"1", b"2", b"3"], caption="Paid with 4111 1111 1111 1111")
    await harness.wait_until_idle()
    captions = [message.text for message in harness.desk.bot_messages if message.kind == "photo"]
    assert captions == ["Paid with **** **** **** 1111", "", ""]


async def test_album_that_replies_to_message_shows_its_text_in_desk(harness):
    anna, card = await create_handed_off_ticket(harness)
    harness.operator.send_reply(card, "Show me the left boot")
    question = await harness.wait_for_message(anna, "left boot")
    await harness.wait_until_idle()
    anna.send_album([b"1", b"2"], reply_to=question)
    await harness.wait_until_idle()
    assert sum("left boot" in message.text for message in harness.desk.bot_messages) == 1
