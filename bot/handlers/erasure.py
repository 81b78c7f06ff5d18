"""`/forget`: erases a customer at their own request or at an admin's."""

from bot.core.events import CallbackReceived, CommandReceived, EraseCustomer, EventSource
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_response
from bot.core.outgoing import KeyboardRemoval, TextMessage
from bot.core.unit_of_work import UnitOfWork
from bot.services.erasure import erase_customer
from bot.telegram.callbacks import ErasureCallback
from bot.telegram.formatting import join_lines
from bot.telegram.keyboards import build_button, build_keyboard
from storage.repositories import inbox, tickets
from storage.repositories.outbox import DESK_CHAT_ALIAS
from storage.schema import Customer

MAX_CUSTOMER_ID_DIGITS = 17  # a longer number may overflow the database column


def handle_forget_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Ask for confirmation. An admin identifies the customer by writing in their topic, or by their Telegram id."""
    source = command.source
    is_admin = source.user.id in unit_of_work.dependencies.settings.admin_ids
    if is_admin and (source.is_desk or command.arguments):
        _ask_admin_to_confirm(unit_of_work, source, _find_target_customer(unit_of_work, command.arguments))
    else:
        _ask_customer_to_confirm(unit_of_work, source)


def cancel_erasure(unit_of_work: UnitOfWork, event: CallbackReceived, callback: ErasureCallback) -> None:
    send_response(unit_of_work, event.source, unit_of_work.customer_translator("forget.kept"), edit_in_place=True)


async def confirm_erasure(context: HandlerContext, event: CallbackReceived, callback: ErasureCallback) -> str | None:
    """Erase the customer. If the shop owes them an action, return a toast that refuses instead.

    The erasure is not enqueued, because it would then also erase the messages that were sent after the press.
    """
    source = event.source

    def accept_erasure(unit_of_work: UnitOfWork) -> EraseCustomer | str:
        is_own = callback.action == "forget_me"
        translator = unit_of_work.customer_translator if is_own else unit_of_work.desk_translator
        if unit_of_work.conversation.has_promised_action():
            return translator("forget.paying")
        erasure = EraseCustomer(report_chat_id=DESK_CHAT_ALIAS, language=translator.language)
        if not source.is_desk:
            erasure = erasure.model_copy(update={"report_chat_id": source.chat_id, "thread_id": source.thread_id})
            unit_of_work.enqueue_message(source.chat_id, KeyboardRemoval(message_id=source.message_id))
        # The stored press has the customer's name, and would still be in the files when they are rewritten.
        inbox.replace_payload(unit_of_work.transaction, context.entry, erasure.serialize_payload())
        return erasure

    erasure_or_toast = await context.run_transaction(accept_erasure)
    if isinstance(erasure_or_toast, str):
        return erasure_or_toast
    await handle_erase_customer(context, erasure_or_toast)
    return None


async def handle_erase_customer(context: HandlerContext, event: EraseCustomer) -> None:
    """Erase the partition's customer, and report which data remains to `event.report_chat_id`."""
    translator = context.dependencies.customer_translators[event.language]
    retained_data_kinds = await erase_customer(context)
    if retained_data_kinds is None:
        body = join_lines(translator("forget.paying"))
    else:
        retained_lines = [f"• {translator(f'forget.stays.{kind}')}" for kind in retained_data_kinds]
        body = join_lines(translator("forget.done"), *retained_lines)
    report = TextMessage(body=body, thread_id=event.thread_id)
    await context.complete_entry(lambda unit_of_work: unit_of_work.enqueue_message(event.report_chat_id, report))


def _find_target_customer(unit_of_work: UnitOfWork, argument: str) -> Customer | None:
    """Return the customer whose id is `argument` or, if it is empty, the partition's customer."""
    if not argument:
        return tickets.find_customer(unit_of_work.transaction, unit_of_work.partition_id)
    if argument.isdecimal() and len(argument) <= MAX_CUSTOMER_ID_DIGITS:
        return tickets.find_customer(unit_of_work.transaction, int(argument))
    return None


def _ask_admin_to_confirm(unit_of_work: UnitOfWork, source: EventSource, customer: Customer | None) -> None:
    translator = unit_of_work.desk_translator
    if customer is None:
        send_response(unit_of_work, source, translator("forget.who"))
        return
    callback = ErasureCallback(action="forget_them", partition_id=customer.id)
    keyboard = build_keyboard([build_button(translator("forget.confirm"), callback, "danger")])
    send_response(unit_of_work, source, translator("forget.ask_admin", name=customer.name, id=customer.id), keyboard)


def _ask_customer_to_confirm(unit_of_work: UnitOfWork, source: EventSource) -> None:
    unit_of_work.conversation.update_profile(source)
    translator, partition_id = unit_of_work.customer_translator, unit_of_work.partition_id
    buttons = [
        build_button(
            translator("forget.confirm"), ErasureCallback(action="forget_me", partition_id=partition_id), "danger"
        ),
        build_button(translator("forget.cancel"), ErasureCallback(action="keep_me", partition_id=partition_id)),
    ]
    send_response(unit_of_work, source, translator("forget.ask"), build_keyboard(buttons))
