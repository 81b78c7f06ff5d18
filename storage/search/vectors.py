"""The embedding vectors of an index, and the fusion of their scores with the lexical ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class VectorMatrix:
    def __init__(self, vectors: Sequence[bytes]) -> None:
        """Store `vectors`, each a unit vector of little-endian float32 values. All must have the same length."""
        self._matrix = np.frombuffer(b"".join(vectors), "<f4").reshape(len(vectors), -1)

    def accepts_vector(self, vector: bytes) -> bool:
        """Return True if `vector` has the same number of dimensions as the stored ones."""
        return len(vector) == self._matrix[:1].nbytes

    def rank_entries(self, query_vector: bytes, lexical_scores: NDArray[np.float64], limit: int) -> list[int]:
        """Return the indexes of the `limit` best entries among those that `lexical_scores` covers.

        Both scores are scaled to the range 0 to 1 and added. The scaling makes the sum independent of the range in
        which a particular model's similarities lie, and leaves no weight to tune.
        """
        scores = _scale_scores(lexical_scores)
        scores += _scale_scores(self._matrix[: len(scores)] @ np.frombuffer(query_vector, "<f4"))
        return rank_scores(scores, limit)


def rank_scores(scores: NDArray[np.float64], limit: int) -> list[int]:
    """Return the indexes of the `limit` highest `scores`, highest first. Of equal scores, the first comes first."""
    threshold = np.partition(scores, -limit)[-limit] if limit < len(scores) else -np.inf
    candidates = np.flatnonzero(scores >= threshold)
    return [int(index) for index in candidates[np.argsort(-scores[candidates], kind="stable")[:limit]]]


def _scale_scores(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    minimum, maximum = float(scores.min()), float(scores.max())
    return (scores - minimum) / (maximum - minimum or 1.0)
