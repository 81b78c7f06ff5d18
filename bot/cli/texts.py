"""The `deskhand texts` command."""

import json

import typer


def print_texts() -> None:
    """Print the key and default of every text that customers see, as a template for TEXTS_FILE."""
    from bot.core.i18n import LANGUAGES
    from bot.core.shop_texts import get_default_texts, get_file_key
    from bot.settings import load_settings

    shop_name = load_settings().shop_name
    lines = ["# Uncomment and edit a line to override that text. With SHOP_NAME set, any text may use {shop}."]
    for language in LANGUAGES:
        lines += ["", f"[{language}]"]
        texts = get_default_texts(language, shop_name)
        for key, text in sorted(texts.items(), key=lambda item: not item[0].startswith("customer.")):
            if isinstance(text, str):
                value = _quote_string(text)
            else:
                value = "{ " + ", ".join(f"{form} = {_quote_string(text[form])}" for form in text) + " }"
            lines.append(f"# {get_file_key(key)} = {value}")
    typer.echo("\n".join(lines).encode())  # TOML is UTF-8, whatever the encoding of the console


def _quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON's escapes are valid in TOML
