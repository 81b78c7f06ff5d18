"""The last good listing of a catalog source, stored so that it outlasts a restart."""

import hashlib
import logging
import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter

from graph.domain.product import Product
from storage.catalog.source import Listing
from storage.cooperative import iterate_cooperatively

_NAME_PREFIX = "catalog-snapshot-"

logger = logging.getLogger("deskhand")


class Snapshot:
    """A JSON Lines file in `directory`: the listing without its products, then one product a line. Its methods block.

    Its name has a digest of `address`, so that the products of a previous source are never loaded.
    """

    def __init__(self, directory: Path, address: str) -> None:
        self._path = directory / f"{_NAME_PREFIX}{hashlib.sha256(os.fsencode(address)).hexdigest()[:16]}.jsonl"

    def save_listing(self, listing: Listing) -> None:
        """Replace the stored listing atomically. A failure is only logged."""
        directory = self._path.parent
        listing_adapter, product_adapter = _create_adapters()
        try:
            directory.mkdir(0o700, parents=True, exist_ok=True)
            with TemporaryDirectory(dir=directory) as temporary_directory:
                temporary_path = Path(temporary_directory) / "snapshot"
                with temporary_path.open("wb") as file:
                    file.write(listing_adapter.dump_json(Listing(listing.kind, [], listing.updated_at)) + b"\n")
                    for product in iterate_cooperatively(listing.products):
                        file.write(product_adapter.dump_json(product) + b"\n")
                temporary_path.replace(self._path)
            for obsolete_path in set(directory.glob(f"{_NAME_PREFIX}*")) - {self._path}:
                obsolete_path.unlink()
        except (OSError, ValueError) as error:
            logger.warning("the catalog snapshot cannot be saved in DATA_DIR: %s", error)

    def load_listing(self) -> Listing | None:
        """Return the stored listing, or None if there is none that can be read."""
        try:
            with self._path.open("rb") as file:
                listing_adapter, product_adapter = _create_adapters()
                listing = listing_adapter.validate_json(file.readline())
                listing.products.extend(map(product_adapter.validate_json, iterate_cooperatively(file)))
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            logger.warning("the catalog snapshot in DATA_DIR cannot be read (%s)", type(error).__name__)
            return None
        return listing


@cache
def _create_adapters() -> tuple[TypeAdapter[Listing], TypeAdapter[Product]]:
    return TypeAdapter(Listing), TypeAdapter(Product)
