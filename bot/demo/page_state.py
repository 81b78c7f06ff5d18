"""Serializes the demo environment into the state that the page renders."""

import time
from pathlib import Path

from bot.demo.environment import DemoCustomer, DemoEnvironment
from bot.sandbox.chats import Chat, Message
from bot.sandbox.json_types import JsonObject
from bot.sandbox.telegram import MenuKey
from graph.text.language import detect_language
from storage.repositories import ledger, tickets

MAX_QUOTE_LENGTH = 120


async def build_page_state(environment: DemoEnvironment) -> JsonObject:
    dependencies, operator = environment.dependencies, environment.operator
    handed_off_tickets = await dependencies.database.run_read(tickets.list_handed_off_tickets)
    taken_over_customer_ids = {ticket.customer_id for ticket, _ in handed_off_tickets if ticket.is_taken_over}
    return {
        "language": dependencies.settings.desk_language,
        "is_night": dependencies.settings.working_hours is not None,
        "sources": _serialize_sources(environment),
        "customers": [
            await _serialize_customer(environment, customer, taken_over_customer_ids)
            for customer in list(environment.customers.values())
        ],
        "desk": _serialize_chat(environment, operator.chat, MenuKey("chat_member", operator.chat.id, operator.id)),
        "admin": _serialize_chat(environment, operator.in_private_chat.chat, MenuKey("chat", operator.id)),
    }


def _serialize_sources(environment: DemoEnvironment) -> JsonObject:
    """Describe the orders, documents and models that the user configured. Each is None if it is not configured."""
    settings, models = environment.user_settings, environment.dependencies.models
    return {
        "orders": settings.orders_source and _get_source_label(settings.orders_source),
        "knowledge": settings.knowledge_dir and settings.knowledge_dir.resolve().name,
        "models": models.triage_model and f"{settings.triage_model}, {settings.draft_model}",
        "has_model_error": any(model and model.error_kind for model in (models.triage_model, models.draft_model)),
        "approved_question": settings.knowledge_dir and _find_approved_question(environment),
    }


async def _serialize_customer(
    environment: DemoEnvironment, customer: DemoCustomer, taken_over_customer_ids: set[int]
) -> JsonObject:
    user = customer.user
    language = user.profile["language_code"]
    menu_key = MenuKey("all_private_chats", language=None if language == "en" else language)
    last_turn = None
    if user.chat.messages:
        database = environment.dependencies.database
        last_turn = await database.run_read(lambda transaction: ledger.find_last_turn(transaction, user.id))
    return {
        **_serialize_chat(environment, user.chat, menu_key),
        "language": language,
        "phone": user.phone,
        "description_key": customer.description_key,
        "order_number": customer.order_number,
        "suggestions": customer.suggestions,
        "is_taken_over": user.id in taken_over_customer_ids,
        "node_timings": last_turn.node_timings if last_turn else [],
    }


def _serialize_chat(environment: DemoEnvironment, chat: Chat, menu_key: MenuKey) -> JsonObject:
    return {
        "id": chat.id,
        "name": chat.title,
        "messages": [_serialize_message(message) for message in chat.messages.values() if not message.is_service],
        "topics": [{"id": topic.id, "name": topic.name} for topic in chat.topics.values()],
        "reply_keyboard": chat.reply_keyboard,
        "is_typing": chat.typing_until > time.time(),
        "commands": environment.telegram.command_menus.get(menu_key, []),
    }


def _serialize_message(message: Message) -> JsonObject:
    file = message.file
    return {
        "id": message.id,
        "thread_id": message.thread_id,
        "is_from_bot": message.is_from_bot,
        "date": message.date,
        "edit_count": message.edit_count,
        "reaction": message.reaction,
        "kind": message.kind,
        "text": message.text,
        "entities": message.entities,
        "buttons": (message.markup or {}).get("inline_keyboard", []),
        "media_group_id": message.media_group_id,
        "contact": message.content.get("contact"),
        "file": file and {"id": file.id, "name": file.name, "size": len(file.data)},
        "quote": message.reply_to and message.reply_to.text[:MAX_QUOTE_LENGTH],
    }


def _get_source_label(address: str) -> str:
    """Return the file name of `address` or, since a URL may contain a password, only its scheme."""
    scheme, separator, _ = address.partition("://")
    return scheme if separator else Path(address).name


def _find_approved_question(environment: DemoEnvironment) -> str | None:
    """Return the question of the first approved answer in the desk's language."""
    dependencies = environment.dependencies
    questions = (passage.title for passage in dependencies.knowledge_base.all_passages if passage.is_approved)
    language = dependencies.settings.desk_language
    return next((question for question in questions if detect_language(question) == language), None)
