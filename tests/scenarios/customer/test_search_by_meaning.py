"""A knowledge base that exceeds the prompt is searched with embeddings, which never hold up a reply."""

import pytest

from bot.services.embeddings import delete_unused_vectors, refresh_vectors
from storage.repositories import embeddings
from tests.support.faults import ALWAYS

POLICY = "# Couriers\nParcels travel by bicycle.\n"
FILLER = "".join(f"# Model {number}\n{'Lorem ipsum dolor sit amet. ' * 40}\n" for number in range(30))
KNOWLEDGE_FILES = {"policy.md": POLICY, "models.md": FILLER}
QUESTION = "Is your transport eco-friendly?"  # shares no word with POLICY


@pytest.fixture
def start_shop(create_harness):
    async def start_bot(knowledge_files=KNOWLEDGE_FILES, meanings=("bicycle|transport", "Lorem"), **settings):
        harness = await create_harness(autostart=False, knowledge_files=knowledge_files)
        harness.models.meanings = meanings
        harness.models.script_responses("triage", intent="question")
        await harness.start_bot(**settings)
        return harness

    return start_bot


async def wait_for_vectors(harness):
    await harness.wait_until(lambda: harness.dependencies.knowledge_base.index.has_vectors, "the vectors")


async def get_draft_prompt(harness, question=QUESTION):
    await harness.send_and_wait(harness.create_customer(), question)
    return harness.models.get_call_params("draft")[-1].system_text


def list_embedded_texts(harness):
    return [text for request in harness.models.get_call_params("embeddings") for text in request["input"]]


async def test_passage_without_shared_word_reaches_draft_and_restart_embeds_nothing_again(database_url, start_shop):
    harness = await start_shop(database_url=database_url)
    await wait_for_vectors(harness)
    await harness.restart_bot()
    await wait_for_vectors(harness)
    assert "bicycle" in await get_draft_prompt(harness)
    assert len(list_embedded_texts(harness)) == 32  # 31 passages and the question


async def test_edit_embeds_only_changed_passage_and_old_vector_is_deleted(start_shop):
    harness = await start_shop()
    await wait_for_vectors(harness)
    (harness.knowledge_dir / "policy.md").write_text(POLICY.replace("bicycle", "tram"))
    await harness.wait_until(lambda: len(list_embedded_texts(harness)) > 31)
    await wait_for_vectors(harness)
    assert list_embedded_texts(harness)[31:] == ["Couriers\nParcels travel by tram."]

    await delete_unused_vectors(harness.dependencies)
    model_id = harness.dependencies.models.embedding_model.model_id
    hashes = {embeddings.hash_content(model_id, text): text for text in list_embedded_texts(harness)}
    stored = await harness.dependencies.database.run_read(
        lambda transaction: embeddings.load_vectors(transaction, hashes)
    )
    assert [hashes[key] for key in hashes.keys() - stored.keys()] == ["Couriers\nParcels travel by bicycle."]


async def test_knowledge_base_that_fits_in_prompt_sends_no_embedding_request(start_shop):
    harness = await start_shop({"policy.md": POLICY})
    await refresh_vectors(harness.dependencies)
    assert "bicycle" in await get_draft_prompt(harness)
    assert list_embedded_texts(harness) == []


async def test_missing_endpoint_is_called_once_and_search_stays_lexical(start_shop):
    harness = await start_shop(meanings=None)
    await harness.wait_until(lambda: harness.dependencies.models.embedding_model.failure_detail)
    assert "bicycle" in await get_draft_prompt(harness, "Who are your couriers?")
    await refresh_vectors(harness.dependencies)
    assert len(harness.models.get_call_params("embeddings")) == 1


async def test_query_is_embedded_during_triage_and_reply_does_not_wait_for_it(start_shop, monkeypatch):
    monkeypatch.setattr("graph.llm.embeddings.QUERY_TIMEOUT", 600)
    harness = await start_shop()
    await wait_for_vectors(harness)
    blocked_triage, blocked_query = harness.models.block_calls("triage"), harness.models.block_calls("embeddings")
    customer = harness.create_customer()
    customer.send_text("Who are your couriers?")
    await blocked_triage.wait_for_hits()
    await blocked_query.wait_for_hits()
    blocked_triage.release_calls()
    assert await harness.wait_for_message(customer, "bicycle")


async def test_failed_query_stops_queries_until_probe_succeeds(start_shop, monkeypatch):
    harness = await start_shop()
    await wait_for_vectors(harness)
    fault = harness.models.inject_fault("embeddings", 500, times=ALWAYS)
    for _ in range(2):
        await get_draft_prompt(harness, "Who are your couriers?")
    assert fault.hit_count == 1

    fault.release_calls()
    monkeypatch.setattr("graph.llm.embeddings.EmbeddingClient.is_backing_off", False)
    await harness.wait_until(lambda: not harness.dependencies.models.embedding_model.failure_detail)
    assert "bicycle" in await get_draft_prompt(harness)


async def test_embedding_cost_counts_in_budget_and_spent_budget_stops_requests(start_shop, monkeypatch):
    monkeypatch.setattr("graph.llm.embeddings.EmbeddingClient.max_batch_size", 1)
    harness = await start_shop(daily_budget_usd=0.00005)  # the fake server bills 1,000 tokens, $0.00002, for a text
    await harness.wait_for_message(harness.admin.in_private_chat, "budget")
    await refresh_vectors(harness.dependencies)
    assert len(list_embedded_texts(harness)) == 3
