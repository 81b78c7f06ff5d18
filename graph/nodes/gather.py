"""The `gather` subgraph, which fetches orders, ticket history, policies and products in parallel."""

import asyncio
from contextlib import suppress
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from graph.context import TurnContext
from graph.errors import UnavailableError
from graph.evidence_query import EvidenceQuery, GatherInput, GatherOutput, build_evidence_query
from graph.nodes.timing import NodeFunction, wrap_with_timing
from graph.products import select_draft_products, sort_requested_variants_first

HISTORY_TIMEOUT = 3.0
MAX_PREVIOUS_MESSAGE_PASSAGES = 3


class GatherState(GatherOutput):
    branches: list[Send]


class OrderBranchInput(TypedDict):
    number: str  # empty for a lookup of all the customer's orders


def _select_branches(query: EvidenceQuery, context: TurnContext) -> list[Send]:
    """Select one `orders` branch per order number, and the others only if a draft or a quote needs them."""
    branches = [Send("orders", OrderBranchInput(number=number)) for number in query["order_numbers"]]
    if context.catalog and (query["needs_draft"] or query["product_query"].quoted_products):
        branches.append(Send("products", query))
    if query["needs_draft"]:
        branches += [Send("history", query), Send("policies", query)]
    return branches


async def _start_branches(state: GatherState) -> list[Send]:
    return state["branches"]


async def fetch_orders(state: OrderBranchInput, runtime: Runtime[TurnContext]) -> GatherOutput:
    return {"lookups": [await runtime.context.order_access.look_up_orders(state["number"])]}


async def fetch_history(query: EvidenceQuery, runtime: Runtime[TurnContext]) -> GatherOutput:
    try:
        async with asyncio.timeout(HISTORY_TIMEOUT):
            return {"history": await runtime.context.load_history()}
    except (UnavailableError, TimeoutError):
        return {"history": ["unavailable just now"]}  # this text goes into the prompt


async def fetch_policies(query: EvidenceQuery, runtime: Runtime[TurnContext]) -> GatherOutput:
    """Select the passages for a draft. They are in memory, so this branch needs no timeout."""
    knowledge = runtime.context.knowledge
    previous_texts = runtime.context.previous_customer_texts
    text = query["search_text"]
    query_vector = await runtime.context.query_embedder.get_vector(text)
    try:
        # The subject of a follow-up such as "And to Kazakhstan?" is only in the previous message.
        previous_passages = (
            knowledge.search_passages(previous_texts[-1], MAX_PREVIOUS_MESSAGE_PASSAGES) if previous_texts else []
        )
        return {"passages": list(dict.fromkeys([*knowledge.select_passages(text, query_vector), *previous_passages]))}
    except UnavailableError:
        return {"passages": None}


async def fetch_products(query: EvidenceQuery, runtime: Runtime[TurnContext]) -> GatherOutput:
    """Re-read the products to quote, or select and re-read those for a draft. The catalog applies its own timeout."""
    catalog, product_query, text = runtime.context.catalog, query["product_query"], query["search_text"]
    assert catalog is not None
    if not query["needs_draft"]:
        return {"products": await catalog.reread_products(product_query.quoted_products)}
    query_vector = await _get_product_query_vector(text, runtime.context)
    selected_products = select_draft_products(
        catalog, product_query, text, query_vector, is_question=query["is_general_question"]
    )
    products = await catalog.reread_products(selected_products)
    return {"products": [sort_requested_variants_first(product, text) for product in products]}


async def _get_product_query_vector(text: str, context: TurnContext) -> bytes | None:
    """Return None for a question about the documents, because a search by meaning always finds some products."""
    query_vector = await context.query_embedder.get_vector(text)
    with suppress(UnavailableError):
        if query_vector and context.knowledge.has_covering_passage(text):
            return None
    return query_vector


def build_gather_node(*, has_checkpointer: bool) -> Any:
    """Return the node that runs the subgraph. A single branch has nothing to run beside, so it is called directly."""
    branch_functions: dict[str, NodeFunction] = {
        "orders": fetch_orders,
        "history": fetch_history,
        "policies": fetch_policies,
        "products": fetch_products,
    }
    branch_nodes = {name: wrap_with_timing(name, function) for name, function in branch_functions.items()}
    builder = StateGraph(GatherState, TurnContext, output_schema=GatherOutput)
    for node_name, node in branch_nodes.items():
        builder.add_node(node_name, node).add_edge(node_name, END)
    builder.add_conditional_edges(START, _start_branches, list(branch_nodes))
    # It is never checkpointed. `checkpointer=False` also hides a subgraph's nodes in the diagram,
    # so it is passed only when there is a checkpointer to opt out of.
    subgraph = builder.compile(checkpointer=False if has_checkpointer else None)

    async def gather_evidence(state: GatherInput, runtime: Runtime[TurnContext]) -> Any:
        context = runtime.context
        query = build_evidence_query(state, context.previous_customer_texts)
        branches = _select_branches(query, context)
        if output := context.speculative_draft.find_gather_output(query):
            context.trace.node_timings += [(branch.node, 0.0) for branch in branches]  # they ran beside triage
            return output
        if len(branches) == 1:
            return await branch_nodes[branches[0].node](branches[0].arg, runtime)
        return (await subgraph.ainvoke({"branches": branches}, version="v2")).value

    return gather_evidence
