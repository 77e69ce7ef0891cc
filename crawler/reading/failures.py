"""Why a request brought nothing, in plain words."""

from __future__ import annotations

import logging
import re

from scrapy import exceptions
from scrapy.exceptions import IgnoreRequest

from crawler.engine.entry import State
from crawler.engine.events import NoPage

logger = logging.getLogger(__name__)


class Refused(IgnoreRequest):
    """A request that the crawl must not send."""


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
_UNVERIFIED = "the site's certificate could not be verified"


def failed(url: str, error: BaseException) -> NoPage:
    """It is a refusal if we turned the page down, rather than the site failing to give it."""
    is_refusal = isinstance(error, IgnoreRequest | exceptions.DownloadCancelledError)
    state = State.REFUSED if is_refusal else State.FAILED
    logger.info("%s %s: %s", state.capitalize(), url, in_words(error))
    reason = in_words(error)
    may_pass = isinstance(error, _NETWORK) and reason != _UNVERIFIED
    return NoPage(url, state=state, reason=reason, may_pass=may_pass)


def in_words(error: BaseException) -> str:
    """A message may name the URL or the host, whose words say nothing about the failure."""
    said = str(error)
    if isinstance(error, IgnoreRequest) and "DOWNLOAD_MAXSIZE" in re.sub(r"\S+://\S+", "", said):
        return "larger than DOWNLOAD_MAXSIZE when unpacked"
    is_tls = re.search(
        r"certificate verify failed|VerificationError\(|service_identity\.\w+\.", said
    )
    if is_tls and not isinstance(error, IgnoreRequest):
        return _UNVERIFIED
    return _WORDS.get(type(error)) or said.replace("\0", "")[:300] or type(error).__name__
