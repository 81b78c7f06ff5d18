from storage.knowledge.knowledge_base import KnowledgeBase
from tests.storage.knowledge.readers.samples import get_sections


def test_markdown_keeps_tables_lists_links_and_parent_headings(load_knowledge):
    text = (
        "---\ntitle: Delivery\nlayout: page\n---\n## Kazakhstan\n\nPrice: ~~500~~ 400, see [rates](https://shop.test/r)."
        "\n\n| City | Days |\n|-|-|\n| Astana | 5 |\n\n3. Pack\n4. Send\n\n<!-- ask Ann -->\n\n**Customs**\n\nNone."
    )
    assert get_sections(load_knowledge({"a.md": text})) == [
        (
            "Kazakhstan",
            "Delivery > Kazakhstan\nPrice: 400, see rates (https://shop.test/r).\n\n"
            "City | Days\nAstana | 5\n\n3. Pack\n4. Send",
        ),
        ("Customs", "Delivery > Kazakhstan > Customs\nNone."),
    ]


def test_text_without_heading_is_titled_by_file_name_and_heading_without_body_is_passage(load_knowledge):
    knowledge_base = load_knowledge(
        {"Pickup.txt": "Pickup\xa0- free", "z.md": "# Free delivery from $50\n# Hours\n9 to 5"}
    )
    heading = "Free delivery from $50"
    assert get_sections(knowledge_base) == [("Pickup", "Pickup - free"), (heading, heading), ("Hours", "9 to 5")]


def test_front_matter_with_extra_whitespace_is_removed(load_knowledge):
    text = '\n--- \ntitle: "Returns" \nnote: internal \n--- \nWithin 14 days.'
    assert get_sections(load_knowledge({"a.md": text})) == [("Returns", "Within 14 days.")]


def test_markdown_heading_after_no_break_space_starts_passage(tmp_path):
    (tmp_path / "policy.md").write_text("# Delivery\nTwo days.\n\n#\xa0Returns\nTwo weeks.\n", encoding="utf-8")
    knowledge_base = KnowledgeBase(tmp_path)
    knowledge_base.reload_passages()
    assert [passage.title for passage in knowledge_base.search_passages("weeks", 1)] == ["Returns"]
