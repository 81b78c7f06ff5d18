import pytest

from graph.domain.order import Order
from graph.domain.shared_phones import find_shared_phones


@pytest.mark.parametrize(
    ("order_count", "name", "email", "address", "is_shared"),
    [
        pytest.param(5, "Relative {}", "relative{}@example.com", "Lane {}", False, id="family"),
        pytest.param(8, "Recipient {}", "anna@example.com", "Lane {}", False, id="gifts"),
        pytest.param(15, "Anna", "", "Pickup point {}", False, id="regular buyer"),
        pytest.param(40, "", "", "", False, id="no buyer fields"),
        pytest.param(6, "Buyer {}", "buyer{}@example.com", "Pickup point", True, id="courier"),
        pytest.param(6, "", "buyer{}@example.com", "", True, id="only e-mails"),
        pytest.param(6, "", "", "Lane {}", True, id="only addresses"),
        pytest.param(11, "Buyer {}", "shop@example.com", "", True, id="placeholder e-mail"),
        pytest.param(21, "Retail customer", "", "Lane {}", True, id="placeholder name"),
    ],
)
def test_phone_is_shared_only_by_unrelated_buyers(order_count, name, email, address, is_shared):
    orders = [
        Order(
            number=str(index),
            customer={"name": name.format(index), "email": email.format(index), "phone": "+79160041000"},
            address=address.format(index),
        )
        for index in range(order_count)
    ]
    assert bool(find_shared_phones(orders)) == is_shared


def test_spellings_of_one_name_count_as_one_buyer():
    names = ["Пётр Иванов", "Петр Иванов", "Иванов Пётр", "ИВАНОВ ПЕТР", "пётр  иванов", "Иванов, Петр"]
    assert not find_shared_phones(Order(number=name, customer={"name": name, "phone": "+7916"}) for name in names)
