"""Each of linha-fina's networks is fitted once a process, however many tests teach the same."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

_fitted: dict[str, dict[str, Any]] = {}


@contextmanager
def remembered() -> Iterator[None]:
    """A seeded network that takes all its examples in one batch depends on nothing else.

    Only scikit-learn's arithmetic is skipped: the engine still picks every example.
    """
    from sklearn.neural_network import MLPClassifier

    fit = MLPClassifier.fit

    def fit_once(network: Any, features: Any, labels: Any) -> Any:
        if network.random_state is None or network.warm_start:
            return fit(network, features, labels)
        examples = sorted(zip(map(list, features), labels, strict=True))
        key = repr((network.get_params(), examples))
        if key not in _fitted:
            _fitted[key] = copy.deepcopy(vars(fit(network, features, labels)))
        vars(network).update(copy.deepcopy(_fitted[key]))
        return network

    with mock.patch.object(MLPClassifier, "fit", fit_once):
        yield
