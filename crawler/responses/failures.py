"""Why a request brought nothing, in plain words."""

from __future__ import annotations

import logging
import re

from scrapy import exceptions
from scrapy.exceptions import IgnoreRequest

from crawler.engine.causes import Cause
from crawler.engine.events import NoPage
from crawler.engine.url import State

logger = logging.getLogger(__name__)


class Refused(IgnoreRequest):
    """A request that the crawl must not send."""

    def __init__(self, cause: Cause, **details: object) -> None:
        self.decision = State.REFUSED.because(cause, None, **details)
        super().__init__(self.decision.reason)


class Skipped(IgnoreRequest):
    """The URL is an alias, part of a trap, or in a barren family."""


_WORDS: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "the host name is not known",
    exceptions.DownloadConnectionRefusedError: "the connection was refused",
    exceptions.DownloadTimeoutError: "no answer in time (DOWNLOAD_TIMEOUT)",
    exceptions.DownloadCancelledError: "larger than DOWNLOAD_MAXSIZE",
    exceptions.ResponseDataLossError: "the answer broke off",
}
_NETWORK = (
    OSError,
    exceptions.CannotResolveHostError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.ResponseDataLossError,
)
_UNVERIFIED = re.compile(r"certificate verify failed|VerificationError\(|service_identity\.\w+\.")


def failed(url: str, error: BaseException) -> NoPage:
    """Log and return the answer for a failed request: refused if by us, else failed."""
    words = in_words(error)
    if isinstance(error, Refused):
        answer = NoPage(url, decision=error.decision)
    elif isinstance(error, IgnoreRequest | exceptions.DownloadCancelledError):
        answer = NoPage.refused(url, None, words)
    else:
        may_pass = isinstance(error, _NETWORK) and not _is_unverified(error)
        answer = NoPage.failed(url, None, words, may_pass)
    logger.info("%s %s: %s", answer.decision.state.capitalize(), url, words)
    return answer


def in_words(error: BaseException) -> str:
    """Return a short description of a download's error."""
    said = str(error)
    if isinstance(error, IgnoreRequest) and "DOWNLOAD_MAXSIZE" in re.sub(r"\S+://\S+", "", said):
        return "larger than DOWNLOAD_MAXSIZE when unpacked"
    if _is_unverified(error):
        return "the site's certificate could not be verified"
    return _WORDS.get(type(error)) or said.replace("\0", "")[:300] or type(error).__name__


def _is_unverified(error: BaseException) -> bool:
    return not isinstance(error, IgnoreRequest) and bool(_UNVERIFIED.search(str(error)))
