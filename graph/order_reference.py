"""What a request says about its order and its items."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from graph.domain.intent import RequestDetail
from graph.domain.order import Quantity
from graph.text.references import find_ordinal_index, refers_to_order_by_day

ALL_ORDERS_QUERY = ""  # the lookup of all the customer's orders


@dataclass(frozen=True)
class OrderReference:
    """Everything that points at an order, in order of precedence."""

    typed_numbers: Sequence[str] = ()
    possible_numbers: Sequence[str] = ()  # other numbers in `text`; one counts if the customer has such an order
    replied_numbers: Sequence[str] = ()  # in the message that was replied to
    listed_numbers: Sequence[str] = ()  # the list that "the second one" and "both" refer to
    item_names: Sequence[str] = ()  # as triage extracted them
    discussed_numbers: Sequence[str] = ()
    excluded_numbers: Collection[str] = ()  # ruled out, as in "and my other order?"
    text: str = ""  # the customer's words
    previous_texts: Sequence[str] = ()  # their words before `text`, which name the items but no longer the order
    praise_text: str = ""  # the phrases that praise an item; `text` and `previous_texts` lack them
    # Whether `text` is searched for items too, because no model has extracted them. Naming none is then no error.
    should_scan_text: bool = False
    offered_quantities: Mapping[str, Quantity] = field(default_factory=dict)  # of the previous offer, by item title
    has_empty_selection: bool = False  # the previous offer left the choice of items to the customer
    detail: RequestDetail = "none"  # of the request; it rules out orders in some statuses

    @property
    def full_text(self) -> str:
        return "\n".join([*self.previous_texts, self.text])

    def list_queries(self) -> list[str]:
        """Return the order numbers to look up, with ALL_ORDERS_QUERY if they may not be enough."""
        if self.typed_numbers:
            return list(self.typed_numbers)
        numbers = [
            number for number in self.replied_numbers or self.discussed_numbers if number not in self.excluded_numbers
        ]
        may_mean_other_order = self.item_names or self.listed_numbers or self.should_scan_text
        may_mean_other_order = may_mean_other_order or refers_to_order_by_day(self.text)
        if may_mean_other_order or not numbers or find_ordinal_index(self.text) is not None:
            return [*numbers, ALL_ORDERS_QUERY]
        return numbers
