from hypothesis import given, settings
from hypothesis import strategies as st

from bot.telegram.formatting import MAX_TEXT_LENGTH, format_bold, get_utf16_length


@settings(max_examples=30)
@given(st.text("aя😀 \n", min_size=1, max_size=9).filter(str.strip), st.integers(1, 3000))
def test_long_text_is_split_without_losing_text_or_entities(fragment, repeat_count):
    chunks = format_bold(fragment * repeat_count).split_text()
    assert "".join(chunk.text for chunk in chunks).rstrip() == (fragment * repeat_count).rstrip()
    for chunk in chunks:
        assert get_utf16_length(chunk.text) <= MAX_TEXT_LENGTH
        assert [entity.length for entity in chunk.entities] == [get_utf16_length(chunk.text)]
