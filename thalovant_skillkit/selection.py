"""Random choices that do not repeat themselves."""

from __future__ import annotations

import random
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeVar

from thalovant_skillkit._runtime.arguments import UNSET, positive_int

__all__ = ["ShuffleBag", "ShuffleBagPool"]

T = TypeVar("T")


def _distinct(items: Iterable[T]) -> list[T]:
    listed = list(items)
    try:
        return list(dict.fromkeys(listed))
    except TypeError:
        return [item for position, item in enumerate(listed) if item not in listed[:position]]


class ShuffleBag(Generic[T]):
    """Draws every item once before any comes again, and never one item twice in a row."""

    def __init__(self, items: Iterable[T], *, rng: random.Random | None = None) -> None:
        self._items = _distinct(items)
        if not self._items:
            raise ValueError("items is empty, so there is nothing to draw")
        self._shuffle = (rng or random).shuffle
        self._remaining: list[T] = []
        self._previous: object = UNSET
        self._lock = threading.Lock()

    def draw(self, *, avoid: T | object = UNSET) -> T:
        """The next item: not `avoid`, or by default not the previous one, if there is another."""
        with self._lock:
            if len(self._items) == 1:
                return self._items[0]
            unwanted = self._previous if avoid is UNSET else avoid
            if self._remaining in ([], [unwanted]):
                self._remaining = list(self._items)
                self._shuffle(self._remaining)
            item = self._remaining.pop(-2 if self._remaining[-1] == unwanted else -1)
            self._previous = item
            return item


class ShuffleBagPool(Generic[T]):
    """A bag for each set of choices. The least recently used bag is forgotten first."""

    def __init__(self, *, max_pools: int = 128, rng: random.Random | None = None) -> None:
        self._max_pools = positive_int("max_pools", max_pools)
        self._rng = rng
        self._bags: OrderedDict[Hashable, tuple[Any, ShuffleBag[T]]] = OrderedDict()
        self._previous: object = UNSET
        self._lock = threading.Lock()

    def remember(self, item: T) -> None:
        """Note an item delivered without `draw`, so that the next draw is another."""
        with self._lock:
            self._previous = item

    def draw(
        self,
        items: Iterable[T],
        count: int = 1,
        *,
        key: Hashable = UNSET,
        avoid: T | object = UNSET,
    ) -> list[T]:
        """`count` draws from the bag for `items`; the first is not `avoid` if there is another.

        Equal sets of items share a bag. With a `key`, changed items replace that key's bag.
        """
        if count < 0:
            raise ValueError(f"count must be zero or more, not {count}")
        choices = list(items)
        with self._lock:
            bag = self._bag_for(choices, key)
            if avoid is UNSET and self._previous in choices:
                avoid = self._previous
            drawn = [bag.draw(avoid=UNSET if position else avoid) for position in range(count)]
            if drawn:
                self._previous = drawn[-1]
            return drawn

    def _bag_for(self, choices: list[T], key: Hashable) -> ShuffleBag[T]:
        contents: Any = frozenset(choices) if key is UNSET else choices
        slot = ("items", contents) if key is UNSET else ("key", key)
        if slot not in self._bags or self._bags[slot][0] != contents:
            self._bags[slot] = contents, ShuffleBag(choices, rng=self._rng)
        self._bags.move_to_end(slot)
        if len(self._bags) > self._max_pools:
            self._bags.popitem(last=False)
        return self._bags[slot][1]
