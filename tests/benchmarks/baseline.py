"""The baseline: the same design as a tutorial would write it, with every library at its defaults.

It classifies a message, gathers evidence and has the draft model write every reply. It has no ownership check, no
verification and no durable queue, so it is for comparison only.
"""

import asyncio
from os import environ
from pathlib import Path
from typing import TypedDict

from aiogram import Bot, Dispatcher, F
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiohttp import ClientSession
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel


class Classification(BaseModel):
    intent: str
    order_ids: list[str]


class TicketState(TypedDict, total=False):
    text: str
    intent: str
    order_numbers: list[str]
    orders: str
    history: str
    policies: str
    reply: str


class Nodes:
    def __init__(self, shop):
        self.shop = shop
        self.triage_model = ChatOpenAI(model=environ["TRIAGE_MODEL"]).with_structured_output(Classification)
        self.draft_model = ChatOpenAI(model=environ["DRAFT_MODEL"])
        paths = [*Path(environ["KNOWLEDGE_DIR"]).iterdir(), Path(environ["CATALOG_SOURCE"])]
        self.documents = "\n\n".join(path.read_text("utf-8") for path in paths)

    async def classify_message(self, state):
        classification = await self.triage_model.ainvoke(
            [SystemMessage("Sort this support message."), HumanMessage(state["text"])]
        )
        return {"intent": classification.intent, "order_numbers": classification.order_ids}

    async def route_intent(self, state):
        return "escalate" if state["intent"] in ("refund", "human") else "evidence"

    async def wait_for_operator(self, state):
        return {"reply": interrupt("A colleague will answer shortly.")}

    async def fetch_orders(self, state):
        order_texts = []
        for number in state["order_numbers"]:
            response = await self.shop.get(f"/orders/{number}")
            order_texts.append(await response.text())
        return {"orders": "\n".join(order_texts)}

    async def load_history(self, state):
        return {"history": "No earlier requests."}

    async def load_policies(self, state):
        return {"policies": self.documents}

    async def write_reply(self, state):
        evidence = "\n\n".join(state[part] for part in ("policies", "orders", "history"))
        prompt = [SystemMessage(f"Reply to the customer using this.\n\n{evidence}"), HumanMessage(state["text"])]
        return {"reply": (await self.draft_model.ainvoke(prompt)).text}


def build_graph(nodes):
    evidence = StateGraph(TicketState)
    branches = {"orders": nodes.fetch_orders, "history": nodes.load_history, "policies": nodes.load_policies}
    for name, node in branches.items():
        evidence.add_node(name, node).add_edge(START, name)
    graph = StateGraph(TicketState)
    graph.add_node("triage", nodes.classify_message)
    graph.add_node("evidence", evidence.compile())
    graph.add_node("escalate", nodes.wait_for_operator)
    graph.add_node("draft", nodes.write_reply)
    graph.add_edge(START, "triage")
    graph.add_conditional_edges("triage", nodes.route_intent)
    graph.add_edge("evidence", "draft")
    return graph


async def main():
    data_directory = Path(environ["DATA_DIR"])
    data_directory.mkdir(exist_ok=True)
    bot = Bot(environ["BOT_TOKEN"], AiohttpSession(api=TelegramAPIServer.from_base(environ["TELEGRAM_API_URL"])))
    shop = ClientSession(environ["ORDERS_SOURCE"], headers={"Authorization": f"Bearer {environ['ORDERS_TOKEN']}"})
    async with shop, AsyncSqliteSaver.from_conn_string(str(data_directory / "threads.sqlite")) as checkpointer:
        graph, dispatcher = build_graph(Nodes(shop)).compile(checkpointer), Dispatcher()

        @dispatcher.message(F.chat.type == "private", F.text)
        async def handle_text(message):
            config = {"configurable": {"thread_id": str(message.chat.id)}}
            is_interrupted = bool((await graph.aget_state(config)).interrupts)
            graph_input = Command(resume=message.text) if is_interrupted else {"text": message.text}
            state = await graph.ainvoke(graph_input, config)
            interrupts = state.get("__interrupt__")
            await message.answer(interrupts[0].value if interrupts else state["reply"])
            if interrupts:
                await bot.send_message(environ["OPERATOR_CHAT_ID"], f"From {message.chat.id}: {message.text}")

        await dispatcher.start_polling(bot)


if __name__ == "__main__":
    asyncio.run(main())
