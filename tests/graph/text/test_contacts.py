import pytest

from graph.text.contacts import ContactClassifier
from graph.text.redaction import redact_personal_data

CUSTOMER_DETAILS = ["Anna Lee", "+79160041000", "anna@example.com", "Linden Lane 1", "41000"]
CUSTOMER_TEXTS = ["I live at 7 Oak Road. Is there a store nearby?", "мой второй номер 8 (903) 111-22-33"]
SHOP_TEXTS = ["Returns go to 90 Depot Road. The form is at acme.example/forms/20391."]


def redact_answer(answer, *, is_about_order):
    classifier = ContactClassifier(CUSTOMER_DETAILS, CUSTOMER_TEXTS, SHOP_TEXTS, is_about_order)
    return redact_personal_data(answer, CUSTOMER_DETAILS, classifier.is_shop_contact)


@pytest.mark.parametrize(
    ("answer", "is_about_order"),
    [
        ("Yes, it is at 12 Main Street, Springfield. Call +1 555 010 2030.", False),
        ("Visit 742 Evergreen Terrace, Springfield 62704, or write to help@acme.example.", False),
        ("See t.me/acme, @acme_shop or acme.example/p/12345?color=red.", False),
        ("Ждём вас: 101000, г. Москва, ул. Ленина, д. 5. Звоните 8 800 555-35-35.", False),
        ("Send it to 90 Depot Road with acme.example/forms/20391.", True),
        ("Call us on +1 555 010 2030.", True),
    ],
)
def test_shop_contact_is_kept(answer, is_about_order):
    assert redact_answer(answer, is_about_order=is_about_order) == answer


@pytest.mark.parametrize(
    ("template", "contact", "is_about_order"),
    [
        ("Our courier knows {}.", "1 Linden Lane", False),
        ("Our store is near {}.", "7 Oak Road", False),
        ("We have {}.", "8 916 004-10-00", False),
        ("We have {}.", "anna@example.com", False),
        ("Записали {}.", "+7 903 111 22 33", False),
        ("We will call you at {}.", "+1 555 777 1234", False),
        ("Привезём на {}.", "ул. Мира, д. 8", False),
        ("Use {}.", "acme.example/pay/a8f3k2", False),
        ("Use {}.", "acme.example/o/41000", False),
        ("It goes to {}.", "3 Elm Street", True),
        ("It is at {}.", "post.example/RA123456785RU", True),
    ],
)
def test_customer_contact_is_removed(template, contact, is_about_order):
    assert redact_answer(template.format(contact), is_about_order=is_about_order) == template.replace(" {}", "")
