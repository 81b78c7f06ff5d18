"""Runs the graph on a customer's pending messages, and commits its result."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, get_args

from bot.core.events import DeleteCheckpoints, MessageContent, RunTurn
from bot.core.handler_context import HandlerContext
from bot.core.unit_of_work import UnitOfWork
from bot.services.follow_ups import find_order_with_new_address
from bot.services.transcription import transcribe_voice_messages
from bot.services.turn_results import apply_turn_result
from bot.services.turns import PreparedTurn, prepare_turn
from bot.telegram.client import API_ERRORS
from graph.runner import ResumePoint, TurnResult
from graph.state import ActionUpdate, OfferRecord, TurnInput
from graph.text.erasure_requests import is_erasure_request
from storage.repositories import ledger
from storage.repositories.messages import MAX_RECENT_MESSAGES, TicketMessage, list_pending_messages
from storage.schema import Action

TYPING_DELAY = 0.8  # a faster reply needs no typing indicator
TYPING_INTERVAL = 4.5  # Telegram shows the indicator for up to 5 seconds
ACTION_UPDATES: dict[str, ActionUpdate] = {update: update for update in get_args(ActionUpdate)}
READABLE_MESSAGE_KINDS = ("text", "person", "choice", "transcript", "sticker")


class _LoadedTurn(NamedTuple):
    prepared_turn: PreparedTurn
    resume_point: ResumePoint | None
    pending_messages: list[TicketMessage]


async def handle_run_turn(context: HandlerContext, event: RunTurn) -> None:
    typing_task = asyncio.create_task(_show_typing_indicator(context, event.thread_id))
    try:
        result = await _run_pending_turn(context)
    finally:
        typing_task.cancel()
    if result and result.resume_point is None:
        await handle_delete_checkpoints(context, DeleteCheckpoints())


async def handle_delete_checkpoints(context: HandlerContext, event: DeleteCheckpoints) -> None:
    """Delete the customer's graph thread. Its checkpoints are needed only while it is paused at an interrupt."""
    await context.dependencies.checkpointer.adelete_thread(str(context.partition_id))


async def _show_typing_indicator(context: HandlerContext, thread_id: int | None) -> None:
    await asyncio.sleep(TYPING_DELAY)
    while not context.is_backlogged:  # under a backlog, Telegram's rate limit is left to the replies
        with suppress(*API_ERRORS):
            await context.dependencies.bot.send_chat_action(context.partition_id, "typing", message_thread_id=thread_id)
        await asyncio.sleep(TYPING_INTERVAL)


async def _run_pending_turn(context: HandlerContext) -> TurnResult | None:
    """Run the turn and commit its result. Return None if nothing waits for the bot."""
    loaded_turn = await context.run_transaction(_load_turn)
    if (
        loaded_turn
        and loaded_turn.prepared_turn.has_models
        and await transcribe_voice_messages(context, loaded_turn.pending_messages)
    ):
        loaded_turn = await context.run_transaction(_load_turn)
    if loaded_turn is None:
        return None
    prepared_turn, resume_point, _ = loaded_turn
    return await prepared_turn.run_graph(context, context.dependencies.graph, resume_point, apply_turn_result)


def _load_turn(unit_of_work: UnitOfWork) -> _LoadedTurn | None:
    conversation = unit_of_work.conversation
    ticket = conversation.current_ticket
    if ticket is None or ticket.is_taken_over:
        return None
    recent_messages = conversation.list_recent_messages()
    if len(recent_messages) == MAX_RECENT_MESSAGES:  # the list may be truncated, and older messages may be pending
        pending_messages = list_pending_messages(unit_of_work.transaction, ticket)
    else:
        pending_messages = [message for message in recent_messages if message.pending_content]
    if not pending_messages:
        return None
    prepared_turn = prepare_turn(unit_of_work, _build_turn_input(unit_of_work, pending_messages), recent_messages)
    resume_point = ResumePoint(*ticket.resume_point) if ticket.resume_point else None
    return _LoadedTurn(prepared_turn, resume_point, pending_messages)


def _build_turn_input(unit_of_work: UnitOfWork, pending_messages: Sequence[TicketMessage]) -> TurnInput:
    conversation = unit_of_work.conversation
    ticket = conversation.ticket
    turn_input = TurnInput(
        messages=[message.text for message in pending_messages if message.text],
        language=conversation.customer.language,
        recent_order_numbers=ticket.recent_order_numbers,
        recent_product_ids=ticket.recent_product_ids,
    )
    if conversation.is_handed_off:
        turn_input["is_handed_off"] = True
    if action_cards := conversation.list_action_cards():
        turn_input["confirmed_offers"] = [_build_confirmed_offer(card.actions[-1]) for card in action_cards]
    if any(map(is_erasure_request, turn_input["messages"])):  # the bot cannot erase what the shop's system holds
        turn_input["operator_requested"] = True
    for message in pending_messages:
        content = MessageContent.model_validate_json(message.pending_content or "{}")
        # Someone else's contact has no `phone`. Sent as proof, it proves nothing, and the bot repeats its question.
        is_proof_attempt = content.phone or (message.kind == "contact" and ticket.awaits_clarification)
        if content.phone:
            turn_input["has_own_contact"] = True
        if content.replied_order_numbers:
            turn_input["replied_order_numbers"] = content.replied_order_numbers
        if content.replaced_text:
            turn_input.setdefault("replaced_messages", []).append(content.replaced_text)
            if number := find_order_with_new_address(unit_of_work, content.replaced_text):
                turn_input["edited_address_order_number"] = number
        if content.kind in ACTION_UPDATES:
            turn_input.setdefault("action_updates", []).append(ACTION_UPDATES[content.kind])
        elif is_proof_attempt:
            turn_input["has_contact"] = True
        elif message.kind == "person":
            turn_input["operator_requested"] = True
        elif message.kind == "choice":
            turn_input["selected_order_number"] = content.body.text
            if content.prompt_turn_id and (turn := ledger.find_turn(unit_of_work.transaction, content.prompt_turn_id)):
                turn_input["selected_request"] = {"intent": turn.intent, "messages": turn.messages}
        elif message.kind not in READABLE_MESSAGE_KINDS:
            turn_input["has_attachment"] = True
    if not turn_input["messages"] and all(message.kind == "sticker" for message in pending_messages):
        turn_input["messages"] = ["🙂"]
    return turn_input


def _build_confirmed_offer(action: Action) -> OfferRecord:
    quantities = {line.title: line.quantity for line in action.lines}
    address = action.new_address or ""
    return OfferRecord(kind=action.kind, order_number=action.order_number, quantities=quantities, description=address)
