"""Describes the compiled graph for a diagram."""

from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter

from langgraph.graph import END, START

from graph.builder import END_NAME, PAUSING_NODES, build_graph


@dataclass(frozen=True)
class DiagramNode:
    name: str
    conditional_targets: tuple[str, ...]
    fixed_targets: tuple[str, ...]
    branches: tuple[str, ...]  # the nodes of a subgraph, which run in parallel
    is_pausing: bool
    is_final: bool


def render_mermaid_source() -> str:
    return build_graph().get_graph(xray=True).draw_mermaid()


@cache
def list_diagram_nodes() -> tuple[DiagramNode, ...]:
    """Return the nodes of the compiled graph in execution order, so that only a loop's edge points backwards."""
    compiled_graph = build_graph()
    structure, expanded_names = compiled_graph.get_graph(), compiled_graph.get_graph(xray=True).nodes
    predecessors: dict[str, list[str]] = {name: [] for name in structure.nodes}

    def collect_forward_edges(path: list[str]) -> None:
        for edge in structure.edges:
            if edge.source == path[-1] and edge.target not in path:
                predecessors[edge.target].append(edge.source)
                collect_forward_edges([*path, edge.target])

    collect_forward_edges([START])
    names = [name for name in TopologicalSorter(predecessors).static_order() if name != START]

    def list_targets(source: str, *, is_conditional: bool) -> tuple[str, ...]:
        targets = {
            edge.target for edge in structure.edges if (edge.source, edge.conditional) == (source, is_conditional)
        }
        return tuple(_get_display_name(name) for name in names if name in targets)

    def list_branches(name: str) -> tuple[str, ...]:
        branches = (other.removeprefix(f"{name}:") for other in expanded_names if other.startswith(f"{name}:"))
        return tuple(branch for branch in branches if branch not in (START, END))

    return tuple(
        DiagramNode(
            name=_get_display_name(name),
            conditional_targets=list_targets(name, is_conditional=True),
            fixed_targets=list_targets(name, is_conditional=False),
            branches=list_branches(name),
            is_pausing=name in PAUSING_NODES,
            is_final=name == END,
        )
        for name in names
    )


def _get_display_name(node_name: str) -> str:
    return END_NAME if node_name == END else node_name
