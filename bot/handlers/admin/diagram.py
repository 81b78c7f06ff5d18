"""Handles `/graph`."""

import asyncio
import time
from collections import Counter
from functools import partial

from bot.core.events import CommandReceived
from bot.core.handler_context import HandlerContext
from bot.core.messaging import send_to_source
from bot.core.outgoing import FileUpload
from bot.views.diagram import render_diagram
from bot.views.svg import convert_to_png
from graph.diagram import list_diagram_nodes
from graph.domain.durations import DAY
from storage.db.database import Transaction
from storage.repositories import cards, ledger

COUNTED_PERIOD = 7 * DAY


async def handle_graph_command(context: HandlerContext, command: CommandReceived) -> None:
    translator = context.dependencies.desk_translator
    visit_counts = await context.dependencies.database.run_read(
        partial(_count_node_visits, since=time.time() - COUNTED_PERIOD)
    )
    image = await asyncio.to_thread(lambda: convert_to_png(render_diagram(translator, visit_counts)))
    # Sent as a document, because Telegram downscales a photo until its labels are unreadable.
    upload = FileUpload(
        file_name="graph.png", data=image, caption=translator("graph.caption"), thread_id=command.source.thread_id
    )
    await context.complete_entry(lambda unit_of_work: send_to_source(unit_of_work, command.source, upload))


def _count_node_visits(transaction: Transaction, since: float) -> Counter[str]:
    """Return, for each node, the number of turns from the timestamp `since` that passed through it."""
    nodes = list_diagram_nodes()
    pausing_names = {node.name for node in nodes if node.is_pausing}
    visit_counts = Counter[str]()
    for path in ledger.iterate_node_paths(transaction, since):
        # A resumed turn starts by running the node at which the previous turn paused.
        names = set(path[1:] if path and path[0] in pausing_names else path)
        visit_counts.update(names | {node.name for node in nodes if names.intersection(node.branches)})
    # The turn that follows a customer's confirmation has no reply, and so no ledger row.
    visit_counts["review"] += cards.count_confirmed_requests(transaction, since)
    return visit_counts
