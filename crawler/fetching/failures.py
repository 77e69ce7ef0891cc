"""Why a request brought nothing, in plain words."""

from __future__ import annotations

import re

from scrapy import exceptions
from scrapy.exceptions import IgnoreRequest


class Refused(IgnoreRequest):
    """A request that the crawl must not send."""


_WORDS: dict[type[BaseException], str] = {
    exceptions.CannotResolveHostError: "the host name is not known",
    exceptions.DownloadConnectionRefusedError: "the connection was refused",
    exceptions.DownloadTimeoutError: "no answer in time (DOWNLOAD_TIMEOUT)",
    exceptions.DownloadCancelledError: "larger than DOWNLOAD_MAXSIZE",
    exceptions.ResponseDataLossError: "the answer broke off",
}


def is_refusal(error: BaseException) -> bool:
    """Whether we turned the page down, rather than the site failing to give it."""
    return isinstance(error, IgnoreRequest | exceptions.DownloadCancelledError)


def in_words(error: BaseException) -> str:
    said = str(error)
    if "DOWNLOAD_MAXSIZE" in said:
        return "larger than DOWNLOAD_MAXSIZE when unpacked"
    if re.search("certificate|VerificationError", said, re.IGNORECASE):
        return "the site's certificate could not be verified"
    return _WORDS.get(type(error)) or said.replace("\0", "")[:300] or type(error).__name__
