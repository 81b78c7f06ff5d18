"""Multinomial logistic regression over sparse, named features."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

Features = Mapping[str, float]

_ITERATION_COUNT = 80
_LEARNING_RATE = 0.25
_MOMENTUM = 0.8
_L2_PENALTY = 1.5
_PRUNING_THRESHOLD = 0.04  # a feature with no absolute weight above this is dropped
_WEIGHT_SCALE = 100  # weights are stored as int16 hundredths


class LogisticRegression:
    def __init__(self, feature_names: Sequence[str], weights: NDArray[np.floating], training_digest: str) -> None:
        """`weights` has a row for each of `feature_names` and a column for each class."""
        self.training_digest = training_digest
        self._rows_by_feature = {name: row for row, name in enumerate(feature_names)}
        self._weights = weights.astype(np.float32)

    @classmethod
    def train_on_samples(cls, samples: Sequence[tuple[Features, int]], training_digest: str) -> Self:
        """Train on (features, class index) `samples`. Every sample needs a feature, and every class a sample."""
        feature_names = sorted({name for features, _ in samples for name in features})
        columns_by_feature = {name: column for column, name in enumerate(feature_names)}
        # The design matrix in compressed sparse row form.
        columns = np.array([columns_by_feature[name] for features, _ in samples for name in features])
        values = np.array([value for features, _ in samples for value in features.values()])
        row_lengths = [len(features) for features, _ in samples]
        row_starts = np.cumsum(row_lengths) - row_lengths

        labels = np.array([label for _, label in samples])
        class_count = labels.max() + 1
        one_hot_labels = np.eye(class_count)[labels].T
        sample_weights = np.sqrt(len(labels) / class_count / np.bincount(labels))[labels]

        weights = np.zeros((class_count, len(feature_names)))
        velocity = np.zeros_like(weights)
        squared_gradient_sum = np.full(len(feature_names), 1e-8)
        for _ in range(_ITERATION_COUNT):  # AdaGrad with momentum, one class at a time to keep the arrays small
            scores = np.array(
                [np.add.reduceat(class_weights[columns] * values, row_starts) for class_weights in weights]
            )
            errors = (_compute_softmax(scores) - one_hot_labels) * sample_weights
            gradient = np.array(
                [np.bincount(columns, class_errors.repeat(row_lengths) * values) for class_errors in errors],
                dtype=float,
            )
            gradient += _L2_PENALTY * weights
            squared_gradient_sum += (gradient**2).sum(axis=0)
            velocity = _MOMENTUM * velocity - _LEARNING_RATE * gradient / np.sqrt(squared_gradient_sum)
            weights += velocity
        retained_columns = np.flatnonzero(abs(weights).max(axis=0) > _PRUNING_THRESHOLD)
        return cls([feature_names[column] for column in retained_columns], weights.T[retained_columns], training_digest)

    @classmethod
    def load_weights(cls, path: Path) -> Self:
        with np.load(path) as archive:
            feature_names = archive["names"].tobytes().decode().split("\n")
            return cls(feature_names, archive["weights"] / _WEIGHT_SCALE, str(archive["fitted_on"]))

    def save_weights(self, path: Path) -> None:
        encoded_names = np.frombuffer("\n".join(self._rows_by_feature).encode(), np.uint8)
        scaled_weights = (self._weights * _WEIGHT_SCALE).round().astype(np.int16)
        np.savez_compressed(path, names=encoded_names, weights=scaled_weights, fitted_on=self.training_digest)

    def predict_probabilities(self, features: Features) -> NDArray[np.float64]:
        """Return the probability of each class. The `features` that the model lacks are ignored."""
        rows = self._rows_by_feature
        values_by_row = {rows[name]: value for name, value in features.items() if name in rows}
        return _compute_softmax(np.array(list(values_by_row.values())) @ self._weights[list(values_by_row)])


def _compute_softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    exponentials = np.exp(scores - scores.max(axis=0))
    return np.asarray(exponentials / exponentials.sum(axis=0))
