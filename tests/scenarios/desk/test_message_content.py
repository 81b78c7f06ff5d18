"""Links, files, forwards and replies in relays, cards, saved replies and edits."""

import pytest

from tests.scenarios.setup_steps import create_handed_off_ticket, create_refund_request, press_button

URL = "https://shop.example/item/77"
COURIER = {"id": 7, "is_bot": False, "first_name": "Carl", "last_name": "Courier"}
FORWARD = {"forward_origin": {"type": "user", "date": 1, "sender_user": COURIER}}


def build_link(text, label, url=URL):
    offset = len(text[: text.index(label)].encode("utf-16-le")) // 2
    return [{"type": "text_link", "offset": offset, "length": len(label), "url": url}]


def get_links(message):
    """Return the URL of each link of `message`, by its label."""
    utf16_text = message.text.encode("utf-16-le")
    return {
        utf16_text[2 * entity["offset"] : 2 * (entity["offset"] + entity["length"])].decode("utf-16-le"): entity["url"]
        for entity in message.entities
        if entity["type"] == "text_link"
    }


async def test_card_shows_link_origin_and_replied_message(harness):
    anna = harness.create_customer()
    [welcome] = await harness.send_and_wait(anna, "/start")
    text = "/human 😀 about this item"
    await harness.send_and_wait(anna, text, entities=build_link(text, "this item"), extra=FORWARD, reply_to=welcome)
    [card] = harness.desk.bot_messages
    assert get_links(card) == {"this item": URL}
    assert "Forwarded from Carl Courier" in card.text
    assert f"In reply to “{welcome.text[:20]}" in card.text


async def test_card_history_shows_url_of_earlier_link(harness):
    anna = harness.create_customer()
    await harness.send_and_wait(anna, "hello there", entities=build_link("hello there", "there"))
    _, card = await create_handed_off_ticket(harness, anna)
    assert f"hello there ({URL})" in card.text


async def test_forwarded_text_photo_and_album_name_their_origin_once(create_harness):
    harness = await create_harness(desk_language="ru")
    anna, _ = await create_handed_off_ticket(harness)
    await harness.send_and_wait(harness.operator, "/take", reply_to=harness.desk.bot_messages[0])
    offset = len(harness.desk.bot_messages)
    anna.send_text("I dropped it", extra=FORWARD)
    anna.send_media("photo", caption="the box", extra=FORWARD)
    for data in (b"1", b"2"):
        anna.send_media("photo", data, extra=FORWARD | {"media_group_id": "5"})
    await harness.wait_until_idle()
    heading = "↪️ Переслано от: Carl Courier"
    texts = [message.text for message in harness.desk.bot_messages[offset:]]
    assert "\n".join(texts).count(heading) == 3
    assert f"{heading}\nthe box" in texts


async def test_reply_to_bot_message_is_relayed_with_its_text(harness):
    anna, card = await create_handed_off_ticket(harness)
    await press_button(harness, harness.operator, card, "Take")
    notice = anna.chat.bot_messages[0]
    await harness.send_and_wait(anna, "When exactly?", reply_to=notice)
    assert harness.desk.bot_messages[-1].text == f"↩️ In reply to “{notice.text}”\nWhen exactly?"


async def test_edit_of_only_file_url_or_caption_is_relayed(harness):
    anna, card = await create_handed_off_ticket(harness)
    label = harness.operator.send_media("photo", b"wrong", caption="The label", reply_to=card)
    link = harness.operator.send_text("Pay here", entities=build_link("Pay here", "here", f"{URL}0"), reply_to=card)
    photo = anna.send_media("photo", b"blurred", caption="by mistake")
    await harness.wait_until_idle()
    harness.operator.replace_media(label, b"correct")
    harness.operator.edit_message(link, "Pay here", entities=build_link("Pay here", "here"))
    anna.replace_media(photo, b"sharp")
    anna.edit_message(photo, "")
    await harness.wait_until_idle()
    label_copy, link_copy = (
        await harness.wait_for_message(anna, "The label"),
        await harness.wait_for_message(anna, "Pay"),
    )
    [photo_copy] = [message for message in harness.desk.bot_messages if message.file]
    assert label_copy.file.data == b"correct"
    assert get_links(link_copy) == {"here": URL}
    [correction] = [message for message in link_copy.chat.bot_messages if message.reply_to is link_copy]
    assert get_links(correction) == {"here": URL}
    assert (photo_copy.file.data, photo_copy.text) == (b"sharp", "")


async def test_replaced_file_whose_copy_was_deleted_is_sent_again(harness):
    anna, card = await create_handed_off_ticket(harness)
    label = harness.operator.send_media("document", b"wrong", caption="The label", reply_to=card)
    anna.delete_message(await harness.wait_for_message(anna, "The label"))
    harness.operator.replace_media(label, b"correct")
    assert (await harness.wait_for_message(anna, "The label")).file.data == b"correct"


async def test_edit_after_close_is_posted_once_as_reply_to_old_version(harness):
    anna, card = await create_handed_off_ticket(harness)
    await press_button(harness, harness.operator, card, "Take")
    message = anna.send_text("Send it to Oak Street 12")
    old_version = await harness.wait_for_message(harness.desk, "Oak Street 12")
    await harness.send_and_wait(harness.operator, "Will do", reply_to=card)
    await press_button(harness, harness.operator, card, "Close")
    for _ in range(2):  # the second update changes nothing, like the one for a reaction
        anna.edit_message(message, "Send it to Oak Street 21")
    await harness.wait_until_idle()
    [new_version] = [message for message in harness.desk.bot_messages if "Oak Street 21" in message.text]
    assert new_version.reply_to is old_version


async def test_saved_reply_keeps_link_and_file_on_postgres(migrated_postgres_url, create_harness):
    harness = await create_harness(database_url=migrated_postgres_url)
    anna, card = await create_refund_request(harness)
    text = "/save form 😀 Fill in the form"
    harness.operator.send_text(text, entities=build_link(text, "the form"))
    harness.operator.send_media("document", b"blank", caption="/save blank Print this")
    await harness.wait_until_idle()
    for name in ("form", "blank"):
        await harness.send_and_wait(harness.operator, f"/r {name}", reply_to=card)
    form, blank = anna.chat.bot_messages[-2:]
    assert get_links(form) == {"the form": URL}
    assert (blank.text, blank.file.data) == ("Print this", b"blank")


async def test_saving_album_is_refused(harness):
    harness.operator.send_album([b"1", b"2"], caption="/save sizes The size chart")
    await harness.wait_for_message(harness.desk, "Not saved")
    [listing] = await harness.send_and_wait(harness.operator, "/r")
    assert "No saved replies" in listing.text


@pytest.mark.parametrize("is_taken_over", [False, True])
async def test_contact_keyboard_is_removed_once_used(harness, is_taken_over):
    anna = harness.create_customer(phone="+79160041000")
    harness.shop.add_order("41000", phone=anna.phone)
    await harness.send_and_wait(anna, "Where is order 41000?")
    if is_taken_over:
        _, card = await create_handed_off_ticket(harness, anna)
        await press_button(harness, harness.operator, card, "Take")
    assert anna.chat.reply_keyboard
    anna.share_contact()
    await harness.wait_until_idle()
    assert anna.chat.reply_keyboard == []
