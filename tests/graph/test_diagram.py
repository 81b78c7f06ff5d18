import pytest
from langgraph.graph import END

from graph.builder import END_NAME, build_graph
from graph.diagram import list_diagram_nodes, render_mermaid_source
from tests.graph.harness import GATHER_NODES


@pytest.mark.parametrize("node_name", GATHER_NODES)
def test_diagram_shows_branch_inside_gather_subgraph(node_name):
    subgraph_source = render_mermaid_source().partition("subgraph gather")[2].partition("\tend\n")[0]
    assert f"({node_name})" in subgraph_source


def test_diagram_nodes_have_every_edge_of_compiled_graph():
    expected_edges = {(edge.source, edge.target.replace(END, END_NAME)) for edge in build_graph().get_graph().edges}
    edges = {("__start__", list_diagram_nodes()[0].name)}
    for node in list_diagram_nodes():
        targets = (*node.conditional_targets, *node.fixed_targets)
        edges |= {(node.name, target) for target in targets}
    assert edges == expected_edges
