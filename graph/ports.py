"""The knowledge and reasoning interfaces that the nodes depend on. Orders go through `graph.domain.access`."""

from collections.abc import Sequence
from typing import Protocol

from graph.domain.passage import Passage
from graph.domain.product import Product
from graph.llm.schemas import (
    DraftAttempt,
    DraftBasis,
    DraftResult,
    Evidence,
    TriageInput,
    TriageResult,
    VerificationResult,
)


class KnowledgeSearch(Protocol):
    """Passages are returned in descending order of relevance. Every method may raise `UnavailableError`."""

    def find_approved_answers(self, query: str) -> list[Passage]:
        """Return the approved answers that triage may choose from for `query`."""

    def select_passages(self, query: str, query_vector: bytes | None = None) -> list[Passage]:
        """Return the evidence for a draft that answers `query`, whose embedding is `query_vector`, within a budget."""

    def search_passages(self, query: str, limit: int) -> list[Passage]:
        """Return at most `limit` passages, all of which match `query`."""

    def has_covering_passage(self, query: str) -> bool:
        """Return True if one passage has most of the words of `query`, which is then likely about the documents."""


class ProductSearch(Protocol):
    """The shop's published products. Only `reread_products` returns a price and a stock that may be quoted."""

    @property
    def has_products(self) -> bool: ...

    async def wait_until_loaded(self) -> None:
        """Return when the first load after the start has ended, or has taken too long."""

    def search_products(self, query: str, limit: int, query_vector: bytes | None = None) -> list[Product]:
        """Return at most `limit` products that match `query` or its embedding `query_vector`, best first."""

    def get_products(self, product_ids: Sequence[str]) -> list[Product]:
        """Return the products with these `product_ids` that are still listed."""

    async def reread_products(self, products: Sequence[Product]) -> list[Product]:
        """Return the current state of those `products` that are still published. One that is not current says so."""


class Reasoner(Protocol):
    """Every method raises `UnavailableError` if it cannot produce a valid result."""

    async def triage_request(self, triage_input: TriageInput) -> TriageResult: ...

    async def generate_draft(self, evidence: Evidence, previous_attempts: Sequence[DraftAttempt]) -> DraftResult: ...

    async def verify_draft(
        self, evidence: Evidence, reply: str, basis: DraftBasis | None = None
    ) -> VerificationResult: ...
