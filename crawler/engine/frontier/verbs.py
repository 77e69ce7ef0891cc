"""Whether the text or the address of a link gives a command, such as "Delete" or `/7/close`.

A title that only mentions a verb, such as "How to delete a branch", gives none.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, unquote, urlsplit


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LOGOUTS = _set("logout logoff signout signoff")
_AFTER_OBJECT = _set("löschen loeschen entfernen abbestellen verwijderen törlés sil 삭제")
_TRANSLATED = _AFTER_OBJECT | _set(
    "abmelden ausloggen supprimer effacer retirer"
    " déconnexion deconnexion déconnecter désabonner eliminar borrar quitar salir excluir apagar"
    " remover sair elimina cancella rimuovi esci disconnetti verwijder uitloggen"
    " afmelden radera slet slett poista usuń usun wyloguj smazat odstranit odhlásit"
    " kijelentkezés çıkış hapus xóa удалить выйти выход отписаться видалити вийти διαγραφή"
    " αποσύνδεση حذف מחק 로그아웃"
)
_REMOVALS = _LOGOUTS | _TRANSLATED | _set("delete destroy erase purge remove unsubscribe")
"""A command wherever it stands alone."""
_CHANGES = _set(
    "activate addtocart approve ban deactivate decline del disable discard dismiss downvote enable"
    " hide like lock markread markunread mute publish reject reopen resend restore revert revoke"
    " rollback suspend toggle unapprove unarchive unban unblock undelete unfollow unhide uninstall"
    " unlike unlock unmute unpin unpublish unstar unwatch upvote vote"
)
"""A command as a whole text, or in an address that has a number or a query."""
_AMBIGUOUS = _set(
    "accept archive block cancel clear close empty flag follow join leave pin reset resolve"
    " restart spam star stop subscribe trash watch"
)
"""These also name pages, so they are a command only with what they act on."""
_VERBS = _REMOVALS | _CHANGES | _AMBIGUOUS
_OBJECTS = _set(
    "account attachment basket booking bookmark cache cart comment comments draft entry favorites"
    " file forum group history invitation issue item items member message messages note"
    " notifications order page photo post profile project record reply request row session"
    " subscription task thread ticket topic user watchlist wishlist"
)
_POINTERS = _set("all my selected these this")
_FILLERS = _POINTERS | _set("everywhere forever from it me now of permanently the")
_IN_TITLES = _set("comment como cómo come hoe wie ein eine einen een um uma un una une как")
_PHRASES = {
    r"\b(?:log|sign) (?:me )?(?:out|off)\b|^(?:se déconnecter|cerrar sesión|kirjaudu ulos"
    r"|logga ut|logg ut|log ud|ta bort)$": "logout",
    r"^mark (?:\w+ ){0,3}?(?:read|unread|done|solved|resolved|spam)$": "markread",
    r"^add to (?:my )?(?:cart|basket|bag|wishlist|watchlist|favou?rites)$": "addtocart",
    r"^move to (?:the )?(?:trash|bin)$": "delete",
    # These scripts have no spaces, so a few characters more stand for the object.
    r"^(?!如何|怎)\w{0,4}(?:删除|刪除|削除|移除|退出|注销|登出|ログアウト)"
    r"(?:する|登录|[此该這]\w{0,3})?$": "delete",
}
"""Commands of several words, each with a verb that is treated alike."""

_ACTION = re.compile(r"(?i)a|act|do|op|cmd|mode|task|func|event|(.*[_-])?(action|method|command)")
_ROUTE = re.compile(r"(?i)r|q|route|path|page")
_ID = re.compile(r"(?!(?:19|20)\d\d$)\d+|[\da-f-]{16,}")
_FILE = re.compile(r"(?i)\.(html?|md|txt|pdf|docx|png|jpe?g|gif|svg|css|js)$")
_MANUAL = re.compile(r"(?i)/(docs?|help|manual|reference|guides?|faq|tags?)/|/wiki/[^/:]*$")


def text_commands(text: str, href: str = "") -> bool:
    """Return whether a link's text is a command, and not the title of the page at `href`.

    >>> [text_commands(text) for text in ("Delete", "Close this issue", "Delete a branch", "Close")]
    [True, True, False, False]
    """
    words = _words(text) if len(text) < 80 else []
    if _VERBS.isdisjoint(words):
        return False
    path, _, query = href.partition("?")
    segments = unquote(path).rstrip("/").split("/")
    is_slug = len(words) > 1 and words == _words(segments[-1])
    is_keyword = _MANUAL.search(path) and (text.islower() or text.isupper())
    has_object = query or any(map(_ID.fullmatch, segments))
    if is_slug or ((is_keyword or _FILE.search(path)) and not has_object):
        return False
    if len(words) <= 3 and (words[0] in _TRANSLATED or words[-1] in _AFTER_OBJECT):
        return _IN_TITLES.isdisjoint(words)
    verb, *rest = words
    unknown = [word for word in rest if word not in _OBJECTS | _FILLERS and not word.isdigit()]
    if verb in _AMBIGUOUS:
        return not unknown and not _OBJECTS.isdisjoint(rest)
    if verb not in _VERBS or not unknown:
        return verb in _VERBS
    is_named = re.fullmatch(r"""\W*\w+ (\w+ )?["'“‘«].+["'”’»]\W*""", text.strip())
    is_one_thing = len(rest) == 1 and verb in _REMOVALS and not rest[0].endswith("s")
    is_pointed_at = len(unknown) == 1 and (rest[0] in _POINTERS or rest[0] in _OBJECTS)
    return bool(is_named or is_one_thing or is_pointed_at)


def address_commands(url: str) -> bool:
    """Return whether a segment or a parameter of a URL is a command.

    >>> [address_commands(f"http://a.test{to}") for to in ("/7/close", "/?do=lock", "/?q=delete")]
    [True, True, False]
    """
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query.replace(";", "&"), keep_blank_values=True)
    for name, value in pairs:
        if _is_command(_words(name), _REMOVALS | {"addtocart", "del", "markread"}):
            return True
        words = _words(value)
        is_verb = _is_command(words, _VERBS) or (_REMOVALS | _CHANGES).intersection(words[:3])
        if is_verb and _ACTION.fullmatch(name):
            return True
        is_route = "/" in value and _ROUTE.fullmatch(name)
        if _path_commands(value, False) if is_route else _is_special_logout(value):
            return True
    return _path_commands(unquote(parts.path), bool(pairs))


def _path_commands(path: str, has_query: bool) -> bool:
    segments = [re.sub(r"(\.\w{2,6})?(;.*)?$", "", one) for one in path.split("/") if one]
    ids = [bool(_ID.fullmatch(segment)) for segment in segments]
    has_object = has_query or any(ids)
    is_document = not has_object and bool(_FILE.search(path) or _MANUAL.search(path))
    for place, segment in enumerate(segments):
        verbs = _LOGOUTS if is_document else _REMOVALS | _CHANGES if has_object else _REMOVALS
        words = _words(segment)
        follows_id = place > 0 and ids[place - 1] and place == len(segments) - 1
        if _is_command(words, _VERBS if follows_id else verbs) or _is_special_logout(segment):
            return True
        # Unlike a title, a function's name has no hyphens, and its argument comes after it.
        is_function = len(words) == 2 and "-" not in segment and not segment[0].isupper()
        if is_function and (has_query or any(ids[place:])) and _REMOVALS.intersection(words):
            return True
    return False


def _is_command(words: Sequence[str], verbs: frozenset[str]) -> bool:
    """Return whether the words are one of the verbs, and at most what it acts on."""
    others = [word for word in words if word not in _OBJECTS and word not in _POINTERS]
    return len(others) == 1 and others[0] in verbs


def _is_special_logout(name: str) -> bool:
    """Whether a name logs out in a namespace, as a wiki's `Special:UserLogout` does."""
    return ":" in name and "/" not in name and _is_command(_words(name.partition(":")[2]), _LOGOUTS)


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:200])
    said = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    for phrase, verb in _PHRASES.items():
        said = re.sub(phrase, verb, said)
    return said.split()
