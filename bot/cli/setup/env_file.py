"""Writes settings to `.env`, preserving its other lines."""

import re
from collections.abc import Mapping

from dotenv import set_key

from bot.settings import ENV_FILE
from graph.errors import SetupError

# Such values are written without quotes, because `docker run --env-file` treats quotes as part of the value.
_UNQUOTED_VALUE_PATTERN = re.compile(r"[\w@%+=:,./-]*")


def save_variables(variables: Mapping[str, str]) -> None:
    """Add or replace `variables` in ENV_FILE, and make the file readable by its owner only."""
    path = ENV_FILE.resolve()  # set_key would replace a symbolic link with a regular file
    try:
        path.touch(mode=0o600)
        path.chmod(0o600)  # before any secret is written
        for name, value in variables.items():
            set_key(path, name, value, quote_mode="never" if _UNQUOTED_VALUE_PATTERN.fullmatch(value) else "always")
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text, so it cannot be edited here. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}. Run this in a directory that you own.") from None
