"""Converts a ticket's stored messages into the dialogue that models and cards use."""

from collections.abc import Sequence

from graph.llm.schemas import DialogueMessage
from storage.repositories.messages import TicketMessage


def build_dialogue(messages: Sequence[TicketMessage]) -> list[DialogueMessage]:
    """Return `messages` without notes, pending messages and those with no text. The bot and operators become "shop"."""
    return [
        DialogueMessage("customer" if message.author == "customer" else "shop", message.text)
        for message in messages
        if message.text and not message.pending_content and message.author != "note"
    ]
