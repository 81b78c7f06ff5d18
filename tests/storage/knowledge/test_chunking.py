from hypothesis import given, settings
from hypothesis import strategies as st

from storage.knowledge.chunking import MAX_CHUNK_LENGTH, MIN_CHUNK_LENGTH, Block, split_into_passages


def test_long_table_repeats_header_in_every_chunk():
    rows = [f"City{number} | {number}" for number in range(500)]
    chunks = [
        passage.text.split("\n") for passage in split_into_passages([Block("\n".join(["City | Price", *rows]))], "a.md")
    ]
    assert len(chunks) > 3
    assert {chunk[0] for chunk in chunks} == {"City | Price"}
    assert [row for chunk in chunks for row in chunk[1:]] == rows


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(["word ", "End. ", "line\n", "para\n\n", "x"]), st.integers(1, 500))))
def test_chunking_preserves_text_and_limits_chunk_length(runs):
    text = "".join(fragment * repeat_count for fragment, repeat_count in runs)
    chunks = [passage.text for passage in split_into_passages([Block(text)], "a.md")]
    assert "".join("".join(chunks).split()) == "".join(text.split())
    assert all(len(chunk) <= MAX_CHUNK_LENGTH + MIN_CHUNK_LENGTH for chunk in chunks)
