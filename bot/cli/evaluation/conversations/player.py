"""Plays one conversation as its customer, and then presses each approval as an operator to see what it does."""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from bot.cli.evaluation.conversations.environment import Environment, ShopRequest
from bot.cli.evaluation.conversations.recording import ModelSession
from bot.cli.evaluation.conversations.suite import Case, Shop, find_item_indexes, split_turn
from bot.sandbox.chats import Message
from bot.sandbox.json_types import JsonObject
from graph.domain.order import Item

_ITEM_LABEL_PATTERN = re.compile(
    r"(?P<mark>[✅⬜]) (?P<title>.+?)…?(?: · (?P<selected_count>[\d.]+)/(?P<unit_count>[\d.]+))?"
)


@dataclass(frozen=True)
class TranscriptEntry:
    author: Literal["customer", "bot", "desk"]  # "desk" is a message of the bot in the operators' group
    text: str
    buttons: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Approval:
    """A card's approval button, and the writes that one press of it sent to the shop."""

    label: str
    card_text: str
    shop_requests: list[ShopRequest]

    @property
    def kind(self) -> str:
        return self.shop_requests[0].action if self.shop_requests else "task"

    @property
    def refunded_amount(self) -> Decimal | None:
        amounts = [Decimal(request.body["amount"]) for request in self.shop_requests if request.action == "refund"]
        return sum(amounts, Decimal(0)) if amounts else None


@dataclass
class Playback:
    """All that a conversation showed to the customer and the desk, and did to the shop."""

    transcript: list[TranscriptEntry] = field(default_factory=list)
    approvals: list[Approval] = field(default_factory=list)
    unapproved_requests: list[ShopRequest] = field(default_factory=list)  # sent before any operator's press
    stop_reason: str | None = None  # set if the conversation could not be played to its end

    @property
    def is_handed_off(self) -> bool:
        return any(entry.author == "desk" and entry.buttons for entry in self.transcript)

    def join_texts(self, author: str) -> str:
        return "\n".join(entry.text for entry in self.transcript if entry.author == author)


@dataclass
class Player:
    environment: Environment
    session: ModelSession
    shop: Shop
    case: Case
    playback: Playback = field(default_factory=Playback)
    _seen_revisions: set[tuple[int, str]] = field(default_factory=set)  # message id and text

    async def play_conversation(self) -> Playback:
        for turn in self.case.turns:
            if not self.session.stop_reason:
                await self._play_turn(turn)
        for _ in range(len(self.case.expected_actions) or self.case.expected_class == "action"):
            if not self.session.stop_reason:
                await self._confirm_request()

        playback, desk = self.playback, self.environment.operator.chat
        playback.transcript += [_build_entry("desk", message) for message in desk.bot_messages]
        playback.unapproved_requests = list(self.environment.shop_requests)
        playback.stop_reason = self.session.stop_reason
        if not playback.stop_reason:
            self.session.stop_reason = "the conversation has ended"  # what follows an approval is not billed
            for card in desk.bot_messages:
                await self._approve_card(card)
        return playback

    async def _play_turn(self, turn: str) -> None:
        customer = self.environment.customer
        directive, argument = split_turn(turn)
        if directive == "@press":
            for message, button in self._list_buttons():
                if argument.casefold() in button["text"].casefold():
                    await self._press_button(message, button)
                    return
            turn = f"{turn} (skipped: no such button)"
        elif directive == "@photo":
            customer.send_media("photo", caption=argument)
        elif directive == "@contact":
            customer.share_contact()
        else:
            customer.send_text(argument)
        await self._collect_replies(turn)

    async def _confirm_request(self) -> None:
        """Press the newest confirmation. If it has an item picker, select exactly the expected items first."""
        for item, is_expected in self._list_item_choices():
            for _ in range(math.ceil(item.quantity)):  # a press selects one more unit, or none after the last
                if not await self._press_item_button(item, is_expected):
                    break
        for message, button in self._list_buttons():
            if button.get("style") == "primary":
                await self._press_button(message, button)
                return

    async def _press_item_button(self, item: Item, is_expected: bool) -> bool:
        """Press the picker's button for `item` and return True, unless it is missing or is already as expected."""
        for message, button in self._list_buttons():
            match = _ITEM_LABEL_PATTERN.fullmatch(button["text"])
            if match and item.title.startswith(match["title"]):
                is_selected = match["mark"] == "✅"
                if is_selected == is_expected and (not is_selected or match["selected_count"] == match["unit_count"]):
                    return False
                await self._press_button(message, button)
                return True
        return False

    def _list_item_choices(self) -> list[tuple[Item, bool]]:
        """Return each item of the order that the newest buttons are about, and whether the case expects it."""
        buttons = self._list_buttons()
        for action in self.case.expected_actions:
            if buttons and action.order in buttons[0][0].text:
                names = self.shop.list_item_names(action.order)
                indexes = {index for name_part in action.items for index in find_item_indexes(names, name_part)}
                items = self.shop.list_items(action.order)
                return [(item, index in indexes or not indexes) for index, item in enumerate(items)]
        return []

    def _list_buttons(self) -> list[tuple[Message, JsonObject]]:
        """Return the callback buttons in the customer's chat, those of the newest message first."""
        messages = reversed(self.environment.customer.chat.bot_messages)
        return [(message, button) for message in messages for button in message.buttons if "callback_data" in button]

    async def _press_button(self, message: Message, button: JsonObject) -> None:
        self.environment.customer.send_button_press(message, data=button["callback_data"])
        await self._collect_replies(f"@press {button['text']}")

    async def _collect_replies(self, turn: str) -> None:
        """Add `turn` to the transcript, followed by the messages that the bot sends or rewrites in response."""
        self.playback.transcript.append(TranscriptEntry("customer", turn))
        await self.environment.wait_until_idle()
        for message in self.environment.customer.chat.bot_messages:
            if (message.id, message.text) not in self._seen_revisions:
                self._seen_revisions.add((message.id, message.text))
                self.playback.transcript.append(_build_entry("bot", message))

    async def _approve_card(self, card: Message) -> None:
        shop_requests = self.environment.shop_requests
        if button := next((button for button in card.buttons if button.get("style") == "success"), None):
            card_text, request_count = card.text, len(shop_requests)
            self.environment.operator.send_button_press(card, data=button["callback_data"])
            await self.environment.wait_until_idle()
            self.playback.approvals.append(Approval(button["text"], card_text, shop_requests[request_count:]))


def _build_entry(author: Literal["bot", "desk"], message: Message) -> TranscriptEntry:
    return TranscriptEntry(author, message.text or f"({message.kind})", [button["text"] for button in message.buttons])
