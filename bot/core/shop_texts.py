"""Reads and validates TEXTS_FILE, which overrides the texts that customers see."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from string import Formatter
from typing import Any

from babel import Locale

from bot.core.i18n import LANGUAGES, Text, Translator, load_catalog
from graph.errors import SetupError

# The catalog keys that customers see. TEXTS_FILE omits the prefix `customer.`.
CUSTOMER_KEY_PATTERN = re.compile(
    r"customer\..+|recall\.customer\..+|forget\.(?!ask_admin$|who$).+"
    r"|commands\.(?:start|human|help|forget|intro\.customer)|common\.(?:today|tomorrow|moment|status\.\w+)"
)
PLURAL_FORMS = frozenset({"zero", "one", "two", "few", "many", "other"})
MAX_FILE_SIZE = 1_000_000
MAX_REPORTED_PROBLEMS = 10
MAX_MESSAGE_LENGTH = 4096
MAX_LENGTHS_BY_KEY_PATTERN = {
    r"(?:.+[._])?button(?:[._].+)?|forget\.(?:confirm|cancel)": 64,
    r"(?:.+[._])?toast(?:[._].+)?|forget\.paying": 200,
    r"commands\.\w+": 256,
}


def create_customer_translators(shop_name: str | None, texts_file: Path | None) -> dict[str, Translator]:
    """Return a translator for each language, with the shop's own texts. Raise SetupError if `texts_file` is invalid."""
    overrides = load_overrides(texts_file, shop_name) if texts_file else {}
    return {
        language: Translator(language, get_default_texts(language, shop_name) | overrides.get(language, {}), shop_name)
        for language in LANGUAGES
    }


def get_default_texts(language: str, shop_name: str | None) -> dict[str, Text]:
    """Return the texts that a shop may override, by catalog key. With `shop_name`, some have a variant that uses it."""
    catalog = load_catalog(language)
    texts = {key: text for key, text in _flatten_table(catalog) if CUSTOMER_KEY_PATTERN.fullmatch(key)}
    return texts | dict(_flatten_table(catalog["with_shop_name"])) if shop_name else texts


def get_file_key(catalog_key: str) -> str:
    return catalog_key.removeprefix("customer.")


def load_overrides(path: Path, shop_name: str | None) -> dict[str, dict[str, Text]]:
    """Return the texts of the file `path` by language and catalog key. Raise SetupError that lists its problems."""
    overrides: dict[str, dict[str, Text]] = {}
    problems = []
    for language, table in _read_toml(path).items():
        if language not in LANGUAGES or not isinstance(table, dict):
            problems.append(f"{language}: put each text under a language, [{'] or ['.join(LANGUAGES)}].")
            continue
        default_texts = get_default_texts(language, shop_name)
        catalog_keys = {get_file_key(key): key for key in default_texts}
        for key, text in _flatten_table(table, leaf_keys=catalog_keys):
            if key not in catalog_keys:
                problems.append(f"{language}.{key}: there is no such text.{_suggest_key(key, catalog_keys)}")
            elif problem := _check_text(key, text, default_texts[catalog_keys[key]], language, shop_name):
                problems.append(f"{language}.{key}: {problem}")
            else:
                overrides.setdefault(language, {})[catalog_keys[key]] = text
        if len(problems) >= MAX_REPORTED_PROBLEMS:
            break
    if problems:
        raise SetupError(f"TEXTS_FILE {path}: " + " ".join(problems[:MAX_REPORTED_PROBLEMS]))
    return overrides


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise SetupError(f"TEXTS_FILE {path} is larger than {MAX_FILE_SIZE:,} bytes.")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SetupError(f"TEXTS_FILE {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"TEXTS_FILE {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SetupError(f"TEXTS_FILE {path} is not valid TOML: {error}.") from None


def _flatten_table(
    table: Mapping[str, Any], prefix: str = "", leaf_keys: Mapping[str, str] | None = None
) -> Iterator[tuple[str, Any]]:
    """Yield each value of `table` with its dotted key. Plural forms, and a table at `leaf_keys`, are one value."""
    for name, value in table.items():
        key = prefix + name
        if leaf_keys is None:
            is_leaf = not isinstance(value, dict) or value.keys() <= PLURAL_FORMS
        else:  # a table that no known key is in is not descended into, which also bounds the recursion
            is_leaf = not isinstance(value, dict) or not any(known.startswith(f"{key}.") for known in leaf_keys)
        if is_leaf:
            yield key, value
        else:
            yield from _flatten_table(value, f"{key}.", leaf_keys)


def _suggest_key(key: str, known_keys: Iterable[str]) -> str:
    candidates = {known.rsplit(".", depth)[0] for known in known_keys for depth in (0, 1)} - {key}
    matches = get_close_matches(key[:100], sorted(candidates), n=1, cutoff=0.6)
    return f" Did you mean {matches[0]}?" if matches else " `deskhand texts` lists the keys."


def _check_text(key: str, text: object, default_text: Text, language: str, shop_name: str | None) -> str | None:
    """Return the problem of `text` as a replacement for `default_text`, or None."""
    default_templates = [default_text] if isinstance(default_text, str) else default_text.values()
    placeholders = {name for template in default_templates for _, name, _, _ in Formatter().parse(template) if name}
    placeholders.add("shop")
    templates = [text]
    if not isinstance(default_text, str):
        placeholders.add("count")
        if isinstance(text, dict):
            forms = Locale(language).plural_form.tags | {"other"}
            if "other" not in text or not text.keys() <= forms:
                return f"the plural forms are {', '.join(sorted(forms))}, and `other` is required."
            templates = list(text.values())
    max_length = next(
        (length for pattern, length in MAX_LENGTHS_BY_KEY_PATTERN.items() if re.fullmatch(pattern, key)),
        MAX_MESSAGE_LENGTH,
    )
    problems = (_check_template(template, placeholders, max_length, shop_name) for template in templates)
    return next(filter(None, problems), None)


def _check_template(template: object, placeholders: set[str], max_length: int, shop_name: str | None) -> str | None:
    """Return the problem of `template`, or None. Only bare `placeholders` pass, so that formatting cannot fail."""
    if not isinstance(template, str) or not template.strip():
        return "write one non-empty text in quotes."
    if re.search(r"[\x00-\x08\x0b-\x1f]", template):
        return "it has a control character. In double quotes, write a backslash twice."
    try:
        fields = [field[1:] for field in Formatter().parse(template) if field[1] is not None]
    except ValueError:
        return "a brace is unmatched. Write a literal brace twice."
    for name, format_spec, conversion in fields:
        if name not in placeholders or format_spec or conversion:
            allowed = ", ".join(f"{{{placeholder}}}" for placeholder in sorted(placeholders))
            field = f"{name}{f'!{conversion}' if conversion else ''}{f':{format_spec}' if format_spec else ''}"
            return f"{{{field}}} is not a placeholder of this text, which has {allowed}."
        if name == "shop" and not shop_name:
            return "{shop} needs SHOP_NAME."
    length = len(template.format_map(dict.fromkeys(placeholders, "") | {"shop": shop_name}))
    return f"it has {length} characters, and the limit is {max_length}." if length > max_length else None
