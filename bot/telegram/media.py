"""A file that Telegram stores, which the bot can send again by its id."""

from typing import Literal, get_args

from pydantic import BaseModel

# The kinds of message that have a file and a caption. An animation is also a document, so it comes first.
MediaKind = Literal["animation", "audio", "document", "photo", "video", "voice"]
MEDIA_KINDS: tuple[MediaKind, ...] = get_args(MediaKind)
MAX_CAPTION_LENGTH = 1024


class MediaFile(BaseModel, frozen=True):
    kind: MediaKind
    file_id: str
    file_unique_id: str  # identifies the file, whereas `file_id` can differ between two updates
    has_spoiler: bool = False
