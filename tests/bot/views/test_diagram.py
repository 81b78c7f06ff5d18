from collections import defaultdict
from itertools import groupby, pairwise
from xml.etree import ElementTree

import pytest
from langgraph.graph import END
from mermaidx.font_metrics import Font

from bot.core.i18n import LANGUAGES, get_translator
from bot.views.diagram import render_diagram
from bot.views.svg import IMAGE_WIDTH
from graph.builder import END_NAME, build_graph

pytestmark = pytest.mark.parametrize("language", LANGUAGES)


def get_expanded_graph():
    return build_graph().get_graph(xray=True)


def list_text_extents(language):
    """Return the baseline, left edge, right edge and text of each label, with five-digit counts."""
    counts = {name.rpartition(":")[2]: 99_999 for name in ("gather", *get_expanded_graph().nodes)}
    fonts, extents = {"normal": Font(bold=False), "bold": Font(bold=True)}, []
    for element in ElementTree.fromstring(render_diagram(get_translator(language), counts)).findall("{*}text"):
        width = fonts[element.get("font-weight")].measure(element.text, float(element.get("font-size")))["width"]
        left = float(element.get("x")) - (width if element.get("text-anchor") == "end" else 0)
        extents.append((float(element.get("y")), left, left + width, element.text))
    return sorted(extents)


def get_label_key(node_name):
    return END_NAME if node_name == END else node_name.removesuffix(":__start__").rpartition(":")[2]


def test_every_node_of_compiled_graph_has_label(language):
    names = {part for name in get_expanded_graph().nodes for part in name.split(":") if not part.startswith("__")}
    assert names - get_translator(language).catalog["graph"]["node"].keys() == set()


def test_every_conditional_edge_of_compiled_graph_has_label(language):
    labels = defaultdict(dict, get_translator(language).catalog["graph"]["edge"])
    edges = [
        (get_label_key(edge.source), get_label_key(edge.target))
        for edge in get_expanded_graph().edges
        if edge.conditional
    ]
    assert [(source, target) for source, target in edges if not labels[source].get(target)] == []


def test_labels_on_one_line_do_not_overlap(language):
    lines = (list(line) for _, line in groupby(list_text_extents(language), key=lambda extent: extent[0]))
    assert [(left[3], right[3]) for line in lines for left, right in pairwise(line) if left[2] + 2 > right[1]] == []


def test_labels_fit_width_of_phone(language):
    assert [text for _, _, right, text in list_text_extents(language) if right > IMAGE_WIDTH] == []
