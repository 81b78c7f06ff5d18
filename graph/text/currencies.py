"""The currency table: how each currency is named in prose and labelled beside an amount."""

from typing import NamedTuple

DOLLAR_SIGN = "$"  # shared by several currencies, so it maps to no ISO code


class CurrencyNames(NamedTuple):
    # Matches every inflection in a sentence, and may match several currencies ("¥"). It is empty for a currency that
    # is not recognized in prose, where a code such as GEL or RON is an ordinary word.
    prose_pattern: str = ""
    # Lowercase labels that identify this currency alone, in addition to its ISO code.
    labels: tuple[str, ...] = ()


_CODE_ONLY_CURRENCIES = "KGS AZN MDL CZK HUF RON RSD SEK NOK DKK NZD SGD HKD KRW IDR THB VND AED SAR MXN ZAR"
_CURRENCIES = {
    "RUB": CurrencyNames(
        r"₽|rub|rur|(?:russian )?ro?ubles?|р|руб|рубл\w+",
        ("₽", "р", "руб", "рубль", "рубля", "рублей", "рубли", "рублях", "rur", "российский рубль"),
    ),
    "USD": CurrencyNames(
        r"(?:us ?)?\$|usd|(?:us |u\.s\. )?dollars?|bucks|долл|доллар\w*(?: сша)?", ("us$", "доллар сша", "us dollar")
    ),
    "EUR": CurrencyNames(r"€|eur|euros?|евро", ("€", "euro", "евро")),
    "GBP": CurrencyNames(r"£|gbp|pounds?|фунт\w*", ("£",)),
    "KZT": CurrencyNames(r"₸|kzt|tenge|тенге|теңге|тг", ("₸", "тг", "тенге")),
    "UAH": CurrencyNames(r"₴|uah|hryvn\w+|грн|грив\w+", ("₴", "грн")),
    "BYN": CurrencyNames(r"byn|бел(?:\.|орусск\w+) ?руб\w*|belarusian ro?ubles?", ("br", "бел. руб")),
    "CNY": CurrencyNames(r"¥|cny|rmb|yuan|юан\w+"),
    "JPY": CurrencyNames(r"¥|jpy|yen|[ий]ен\w{0,3}"),
    "INR": CurrencyNames(r"₹|inr|rs|rupees?|рупи\w+", ("₹",)),
    "TRY": CurrencyNames(r"₺|liras?|лир\w{0,3}", ("₺",)),
    "PLN": CurrencyNames(r"zł|pln|zlot\w+|злот\w+", ("zł",)),
    "UZS": CurrencyNames(r"uzs|сум(?:ов|а)?", ("сум",)),
    "CHF": CurrencyNames(r"chf|francs?|франк\w{0,3}"),
    "CAD": CurrencyNames(r"ca?\$|cad|canadian dollars?", ("ca$",)),
    "AUD": CurrencyNames(r"au?\$|aud|australian dollars?", ("a$",)),
    "BRL": CurrencyNames(labels=("r$",)),
    "GEL": CurrencyNames(labels=("₾",)),
    "AMD": CurrencyNames(labels=("֏",)),
    "ILS": CurrencyNames(labels=("₪",)),
    **dict.fromkeys(_CODE_ONLY_CURRENCIES.split(), CurrencyNames()),
}

CURRENCY_PATTERNS = {code: names.prose_pattern for code, names in _CURRENCIES.items() if names.prose_pattern}
CURRENCY_CODE_BY_LABEL = {
    "$": DOLLAR_SIGN,
    "доллар": DOLLAR_SIGN,
    **{label: code for code, names in _CURRENCIES.items() for label in (code.lower(), *names.labels)},
}


def get_currency_code(label: str) -> str | None:
    """Return the ISO code that `label` identifies, DOLLAR_SIGN for an unspecified dollar, or None if it is unknown."""
    return CURRENCY_CODE_BY_LABEL.get(label.casefold().strip(" ."))
