"""Makes the Bot API calls that deliver one batch."""

import time
from dataclasses import dataclass, field
from typing import Any, TypeVar

from aiogram.exceptions import TelegramBadRequest
from aiogram.methods import CopyMessage, CopyMessages, EditForumTopic, SetMessageReaction, TelegramMethod
from aiogram.types import (
    BufferedInputFile,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    MessageId,
    ReactionTypeEmoji,
    ReplyParameters,
)

from bot.core.i18n import Translator
from bot.core.outgoing import (
    Acknowledgement,
    FileUpload,
    KeyboardRemoval,
    MessageCopy,
    MessageEdit,
    TextMessage,
    TopicRename,
)
from bot.sender.batch import Batch
from bot.telegram import methods
from bot.telegram.client import is_error_matching
from bot.telegram.formatting import FormattedText, format_bold, format_italic, join_lines
from bot.telegram.media import MAX_CAPTION_LENGTH, MediaFile
from bot.telegram.rate_limiter import RateLimiter
from storage.repositories.topics import INTERNAL_UPDATE_KEY
from storage.schema import MessageLink

T = TypeVar("T")

NO_LINK_PREVIEW = LinkPreviewOptions(is_disabled=True)
MAX_NAME_LENGTH = 64
ACKNOWLEDGEMENT_EMOJI = "✍"  # bots may react only with emoji from a fixed list


@dataclass
class RetryState:
    """The state that the delivery attempts for one outbox entry share."""

    failure_count: int = 0
    started_at: float = field(default_factory=time.time)
    is_album_heading_sent: bool = False


@dataclass
class Delivery:
    """One attempt to deliver `batch`, with the results that the sender records afterwards."""

    batch: Batch
    retry_state: RetryState
    rate_limiter: RateLimiter
    desk_translator: Translator
    message_links: list[MessageLink] = field(default_factory=list)
    skipped_item_count: int = 0  # album items that Telegram did not copy

    async def send_batch(self) -> None:
        match message := self.batch.message:
            case TextMessage():
                await self._send_text(message)
            case MessageCopy():
                await self._send_copy(message)
            case MessageEdit():
                await self._send_edit(message)
            case FileUpload():
                await self._upload_file(message)
            case KeyboardRemoval():
                await self._try_edit(
                    methods.EditMessageReplyMarkup(chat_id=self.batch.chat_id, message_id=message.message_id)
                )
            case Acknowledgement():
                await self._send_acknowledgement(message)
            case TopicRename():
                await self._rename_topic()

    async def _send_text(self, message: TextMessage) -> None:
        """Edit the message that `message` replaces. If there is none or the edit fails, send a new one."""
        batch, text_parameters = self.batch, self._build_text_parameters(message.body)
        inline_keyboard = message.markup if isinstance(message.markup, InlineKeyboardMarkup) else None
        card_message_id = batch.linked_message.desk_message_id if batch.card_key and batch.linked_message else None
        if edit_message_id := message.edit_message_id or card_message_id:
            edit_method = methods.EditMessageText(
                chat_id=batch.chat_id, message_id=edit_message_id, reply_markup=inline_keyboard, **text_parameters
            )
            if await self._try_edit(edit_method):
                return
        if card_message_id and not inline_keyboard:
            return  # the card is finished and its message no longer exists, so it is not reposted
        destination = self._build_destination_parameters(
            message.thread_id, message.reply_to_message_id or batch.reply_to_message_id
        )
        sent_message = await self._call_method(
            methods.SendMessage(
                reply_markup=message.markup,
                disable_notification=message.is_silent or None,
                **destination,
                **text_parameters,
            )
        )
        if batch.customer:
            for customer_message_id in list[int | None](message.source_message_ids) or [None]:
                self._add_link(
                    sent_message.message_id,
                    customer_message_id,
                    is_exact_copy=message.is_exact_copy,
                    is_internal=message.is_internal,
                )

    async def _send_copy(self, message: MessageCopy) -> None:
        source_ids = message.source_message_ids
        copies = [await self._copy_message(message)] if len(source_ids) == 1 else await self._copy_album(message)
        self.skipped_item_count = len(source_ids) - len(copies)
        is_exact_copy = not self.skipped_item_count
        for source_id, copy in zip(source_ids, copies, strict=False):
            if self.batch.is_for_desk:
                self._add_link(copy.message_id, source_id, is_exact_copy=is_exact_copy)
            else:
                self._add_link(source_id, copy.message_id, is_exact_copy=is_exact_copy)

    async def _copy_message(self, message: MessageCopy) -> MessageId:
        reply_to_message_id = self.batch.reply_to_message_id or self.batch.latest_card_message_id
        parameters = self._build_destination_parameters(message.thread_id, reply_to_message_id)
        if caption := message.caption:
            parameters |= {"caption": caption.text, "caption_entities": list(caption.entities) or None}
        if file := message.file:
            parameters |= {file.kind: file.file_id, "has_spoiler": file.has_spoiler or None}
            sent_message: MessageId = await self._call_method(methods.SEND_METHODS_BY_KIND[file.kind](**parameters))
            return sent_message
        return await self._call_method(
            CopyMessage(from_chat_id=message.from_chat_id, message_id=message.source_message_ids[0], **parameters)
        )

    async def _copy_album(self, message: MessageCopy) -> list[MessageId]:
        batch, source_ids = self.batch, message.source_message_ids
        # copyMessages takes neither a caption nor a reply, so without a topic a heading names the customer.
        if batch.customer and not batch.topic and not self.retry_state.is_album_heading_sent:
            heading = format_italic(self.desk_translator("desk.album", count=len(source_ids)))
            await self._send_text(TextMessage(body=heading))
            self.retry_state.is_album_heading_sent = True
        destination = self._build_destination_parameters(message.thread_id)
        return await self._call_method(
            CopyMessages(from_chat_id=message.from_chat_id, message_ids=source_ids, **destination)
        )

    async def _send_edit(self, edit: MessageEdit) -> None:
        """Apply `edit` to the copy of the edited message. If that is impossible, send the new text as a reply."""
        batch, link = self.batch, self.batch.linked_message
        copy_id = (link.desk_message_id if batch.is_for_desk else link.customer_message_id) if link else None
        if link and copy_id and link.is_exact_copy and len(edit.body.split_text()) <= 1:
            target: dict[str, Any] = {"chat_id": batch.chat_id, "message_id": copy_id}
            if await self._try_edit(self._build_edit_method(edit, target)):
                return
        if edit.file and (batch.is_for_desk or copy_id):
            await self._resend_file(edit, edit.file, copy_id)
        elif batch.is_for_desk:  # the original was merged, split or quoted on a card
            for chunk in join_lines(format_italic(self.desk_translator("desk.edited")), edit.body).split_text():
                await self._send_text(
                    TextMessage(body=chunk, reply_to_message_id=copy_id, source_message_ids=[edit.source_message_id])
                )
        elif copy_id:  # the customer deleted the copy, and must still receive the correction
            for chunk in edit.body.split_text():
                await self._send_text(TextMessage(body=chunk, reply_to_message_id=copy_id, thread_id=edit.thread_id))

    def _build_edit_method(self, edit: MessageEdit, target: dict[str, Any]) -> TelegramMethod[Any]:
        caption: dict[str, Any] = {"caption": edit.body.text, "caption_entities": list(edit.body.entities)}
        if (file := edit.file) and file.kind != "voice":  # the file of a voice note cannot be replaced
            media = {"type": file.kind, "media": file.file_id, "has_spoiler": file.has_spoiler or None} | caption
            return methods.EditMessageMedia.model_validate({"media": media, **target})
        if edit.is_caption:
            return methods.EditMessageCaption(**caption, **target)
        return methods.EditMessageText(**self._build_text_parameters(edit.body), **target)

    async def _resend_file(self, edit: MessageEdit, file: MediaFile, copy_id: int | None) -> None:
        """Send the replaced `file` as a reply to the copy `copy_id`, which cannot be edited."""
        heading = format_italic(self.desk_translator("desk.edited")) if self.batch.is_for_desk else None
        self.batch.reply_to_message_id = copy_id
        message_copy = MessageCopy(
            from_chat_id=self.batch.chat_id,
            source_message_ids=[edit.source_message_id],
            caption=join_lines(heading, edit.body).truncate_text(MAX_CAPTION_LENGTH),
            file=file,
            thread_id=edit.thread_id,
        )
        await self._send_copy(message_copy)

    async def _send_acknowledgement(self, acknowledgement: Acknowledgement) -> None:
        message_id, reaction = acknowledgement.message_id, ReactionTypeEmoji(emoji=ACKNOWLEDGEMENT_EMOJI)
        method = SetMessageReaction(chat_id=self.batch.chat_id, message_id=message_id, reaction=[reaction])
        if not await self._try_edit(method):
            body = FormattedText(text=acknowledgement.fallback_text)
            await self._send_text(
                TextMessage(body=body, reply_to_message_id=message_id, is_silent=True, is_internal=True)
            )

    async def _upload_file(self, upload: FileUpload) -> None:
        file = BufferedInputFile(upload.data, upload.file_name)
        destination = self._build_destination_parameters(upload.thread_id)
        if upload.is_photo:
            await self._call_method(methods.SendPhoto(photo=file, caption=upload.caption, **destination))
        else:
            await self._call_method(methods.SendDocument(document=file, caption=upload.caption, **destination))

    async def _rename_topic(self) -> None:
        customer, topic = self.batch.customer, self.batch.topic
        if customer and topic and customer.topic_title and customer.topic_title != topic.name:
            await self._try_edit(
                EditForumTopic(chat_id=self.batch.chat_id, message_thread_id=topic.thread_id, name=customer.topic_title)
            )
            topic.name = customer.topic_title

    async def _try_edit(self, method: TelegramMethod[Any]) -> bool:
        """Call the editing `method`. Return False if its target was deleted or can no longer be edited."""
        try:
            await self._call_method(method)
        except TelegramBadRequest as error:
            return is_error_matching(error, "not modified", "not_modified")
        return True

    async def _call_method(self, method: TelegramMethod[T]) -> T:
        return await self.rate_limiter.call_method(self.batch.chat_id, method)

    def _build_destination_parameters(
        self, thread_id: int | None, reply_to_message_id: int | None = None
    ) -> dict[str, Any]:
        """Return the chat, topic and reply parameters. The customer's desk topic overrides `thread_id`."""
        topic = self.batch.topic
        parameters: dict[str, Any] = {
            "chat_id": self.batch.chat_id,
            "message_thread_id": topic.thread_id if topic else thread_id,
        }
        if reply_to_message_id:
            parameters["reply_parameters"] = ReplyParameters(
                message_id=reply_to_message_id, allow_sending_without_reply=True
            )
        return parameters

    def _build_text_parameters(self, body: FormattedText) -> dict[str, Any]:
        batch = self.batch
        if batch.customer and not batch.topic and not batch.card_key:  # nothing else identifies the customer
            body = join_lines(format_bold(f"👤 {batch.customer.name[:MAX_NAME_LENGTH]}"), body)
        return {
            "text": body.text,
            "entities": list(body.entities) or None,
            "link_preview_options": NO_LINK_PREVIEW if batch.is_for_desk else None,
        }

    def _add_link(
        self, desk_message_id: int, customer_message_id: int | None, *, is_exact_copy: bool, is_internal: bool = False
    ) -> None:
        batch = self.batch
        if (customer_id := batch.first_entry.customer_id) is not None:
            link = MessageLink(desk_id=batch.desk_id, desk_message_id=desk_message_id, customer_id=customer_id)
            link.customer_message_id = customer_message_id
            link.is_exact_copy = is_exact_copy
            link.update_key = INTERNAL_UPDATE_KEY if is_internal else batch.card_key
            self.message_links.append(link)
