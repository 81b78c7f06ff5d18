"""The fake Bot API server with fault injection."""

from http import HTTPStatus

from bot.sandbox.errors import ApiError, TooManyRequestsError
from bot.sandbox.server import create_bot_api_application, read_params, render_api_error
from bot.sandbox.telegram import FakeTelegram
from tests.support.faults import FaultInjectingServer


class FaultyTelegram(FaultInjectingServer, FakeTelegram):
    """A call's name is its Bot API method, or "download"."""

    def create_application(self):
        return create_bot_api_application(self)

    async def describe_request(self, request):
        return request.match_info.get("method", "download"), await read_params(request)

    def build_error_response(self, status, description=None, retry_after=1):
        if status == 429:
            return render_api_error(TooManyRequestsError(retry_after))
        return render_api_error(ApiError(status, description or HTTPStatus(status).phrase))
