import pytest

from graph.builder import build_graph
from storage.db.checkpoints import open_checkpointer
from tests.graph.harness import GraphHarness


@pytest.fixture(scope="session")
def stateless_graph():
    return build_graph()


@pytest.fixture
async def harness(stateless_graph, tmp_path):
    async with open_checkpointer(tmp_path) as checkpointer:
        yield GraphHarness(stateless_graph.copy({"checkpointer": checkpointer}))
