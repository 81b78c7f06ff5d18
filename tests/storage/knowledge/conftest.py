import pytest

from storage.knowledge.knowledge_base import KnowledgeBase


@pytest.fixture
def load_knowledge(tmp_path):
    """A function that writes `files` to `tmp_path` and returns a `KnowledgeBase` loaded from that directory."""

    def load_knowledge(files=()):
        for name, content in dict(files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        knowledge_base = KnowledgeBase(tmp_path)
        knowledge_base.reload_passages()
        return knowledge_base

    return load_knowledge
