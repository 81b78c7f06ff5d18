"""Transcribes voice messages. One that cannot be transcribed remains an attachment, which causes a hand-off."""

import asyncio
from collections.abc import Sequence
from functools import partial

from aiohttp import ClientError

from bot.core.dependencies import Dependencies
from bot.core.events import MessageContent, VoiceNote
from bot.core.handler_context import HandlerContext
from bot.core.logs import logger
from bot.core.unit_of_work import UnitOfWork
from bot.services.budget import charge_customer
from bot.telegram.client import API_ERRORS
from graph.errors import UnavailableError
from graph.text.language import detect_language
from graph.text.payment_cards import mask_card_numbers
from graph.trace import ModelCall
from storage.repositories.messages import TicketMessage, update_message

MAX_VOICE_SECONDS = 300
MAX_VOICE_MESSAGES_PER_TURN = 5
DOWNLOAD_TIMEOUT = 10


async def transcribe_voice_messages(context: HandlerContext, pending_messages: Sequence[TicketMessage]) -> bool:
    """Transcribe the voice messages among `pending_messages`. Return True if any transcript was stored."""
    has_transcript = False
    voice_messages = [message for message in pending_messages if message.kind == "voice"]
    for message in voice_messages[:MAX_VOICE_MESSAGES_PER_TURN]:
        voice = MessageContent.model_validate_json(message.pending_content or "{}").voice
        if voice is None or voice.duration_seconds > MAX_VOICE_SECONDS:
            continue
        if transcript := await _fetch_transcript(context.dependencies, voice):
            await context.run_transaction(
                partial(_store_transcript, message=message, transcript=transcript, voice=voice)
            )
            has_transcript = True
    return has_transcript


async def _fetch_transcript(dependencies: Dependencies, voice: VoiceNote) -> str | None:
    """Download and transcribe `voice`. Return the text with card numbers masked, or None on failure."""
    try:
        async with asyncio.timeout(DOWNLOAD_TIMEOUT):
            audio = await dependencies.bot.download(voice.file_id)
        if audio and (model := dependencies.models.triage_model):
            transcript = await model.transcribe_audio(dependencies.settings.voice_model, audio.read())
            return mask_card_numbers(transcript).strip()
    except (*API_ERRORS, ClientError, TimeoutError, UnavailableError) as error:
        # Only the error's type is logged, because its message may contain the download URL with the bot token.
        logger.warning("voice transcription failed", error=type(error).__name__)
    return None


def _store_transcript(unit_of_work: UnitOfWork, *, message: TicketMessage, transcript: str, voice: VoiceNote) -> None:
    text = f"{message.text}\n{transcript}" if message.text else transcript
    update_message(unit_of_work.transaction, message._replace(kind="transcript", text=text))
    customer = unit_of_work.conversation.customer
    customer.language = detect_language(transcript) or customer.language
    call = ModelCall(unit_of_work.dependencies.settings.voice_model, "voice", 0, audio_seconds=voice.duration_seconds)
    charge_customer(unit_of_work, [call])
