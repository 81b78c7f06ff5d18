"""`/start` and `/human`."""

from bot.core.events import CommandReceived, MessageContent
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.customer.messages import receive_customer_message
from bot.services.order_ownership import grant_link_access
from bot.settings import reveal_secret
from bot.telegram.formatting import FormattedText
from storage.orders.signed_links import verify_payload


def handle_start_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Greet the customer. If the argument is a signed link's payload, grant its order and start a turn about it."""
    unit_of_work.conversation.update_profile(command.source)
    link_secret = reveal_secret(unit_of_work.dependencies.settings.link_secret) or ""
    if link := verify_payload(link_secret, command.arguments):
        grant_link_access(unit_of_work, link)
        selection = MessageContent(kind="choice", body=FormattedText(text=link.number))
        receive_customer_message(unit_of_work, command.source, selection)
    else:
        send_response(unit_of_work, command.source, unit_of_work.customer_translator("customer.welcome"))


def handle_human_command(unit_of_work: UnitOfWork, command: CommandReceived) -> None:
    """Request an operator. Any text after the command is received as a message first."""
    if command.arguments:
        body = command.content.body.extract_part(command.arguments)
        receive_customer_message(unit_of_work, command.source, command.content.model_copy(update={"body": body}))
    receive_customer_message(unit_of_work, command.source, MessageContent(kind="person"))
