"""The part of an order that an action covers."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel

from graph.domain.order import Item, Order, Quantity


class OrderLine(BaseModel, frozen=True):
    """A quantity of one of an order's items. It is stored, so its field names are fixed."""

    item_index: int  # into `Order.items` when the line was chosen; it only tells identical items apart
    item_id: str | None = None
    title: str
    quantity: Quantity

    @classmethod
    def from_item(cls, order: Order, item_index: int, quantity: Quantity | None = None) -> Self:
        """Return a line for `quantity` units of an item, by default for all that are not refunded."""
        item = order.items[item_index]
        quantity = item.remaining_quantity if quantity is None else quantity
        return cls(item_index=item_index, item_id=item.id, title=item.title, quantity=quantity)

    def find_item_index(self, order: Order) -> int | None:
        """Return the index of this line's item in `order`, which may have been edited since the line was chosen."""
        indexes = [index for index, item in enumerate(order.items) if self._matches_item(item)]
        return self.item_index if self.item_index in indexes else next(iter(indexes), None)

    def find_item(self, order: Order) -> Item | None:
        index = self.find_item_index(order)
        return None if index is None else order.items[index]

    def _matches_item(self, item: Item) -> bool:
        return item.id == self.item_id if item.id and self.item_id else item.title == self.title


def list_remaining_lines(order: Order) -> list[OrderLine]:
    """Return a line for every item of `order` that is not fully refunded."""
    return [OrderLine.from_item(order, index) for index, item in enumerate(order.items) if item.remaining_quantity]


def covers_whole_order(lines: Sequence[OrderLine], order: Order) -> bool:
    """Return True if `lines` hold every unit of `order` that is not refunded."""
    quantities = {line.find_item_index(order): line.quantity for line in lines}
    return all(quantities.get(index, 0) >= item.remaining_quantity for index, item in enumerate(order.items))


def get_item_indexes(lines: Sequence[OrderLine]) -> set[int]:
    return {line.item_index for line in lines}
