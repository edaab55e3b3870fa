"""One POST through `requests`, or a stand-in, that no redirect turns into something else."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests

from thalovant_skillkit._runtime import replies

# The others make the request a GET with no body, and may follow a POST that was carried out.
_FOLLOWED = (307, 308)
# Any other header may be a credential, whatever its name.
_HARMLESS_HEADERS = frozenset(
    (
        *("accept", "accept-encoding", "accept-language", "content-length", "content-type"),
        *("user-agent", "x-request-id", "x-thalovant-skill", "x-thalovant-skill-version"),
    )
)


def _guard_redirect(response: requests.Response, **_: Any) -> None:
    """Runs before `requests` follows a redirect, which it does only if `Location` is left."""
    if not response.is_redirect:
        return
    response.close()  # its body would be read, with no limit
    try:
        target = urljoin(response.url, response.headers["Location"])
        schemes = ("https", urlsplit(response.url).scheme)
        is_safe = response.status_code in _FOLLOWED and urlsplit(target).scheme in schemes
        is_elsewhere = requests.sessions.SessionRedirectMixin().should_strip_auth(
            response.url, target
        )
    except ValueError:
        is_safe = False
    if not is_safe:
        del response.headers["Location"]
    elif is_elsewhere:
        headers = response.request.headers
        for name in [name for name in headers if name.lower() not in _HARMLESS_HEADERS]:
            del headers[name]


def _authorizing(value: str) -> Callable[[Any], Any]:
    def authorize(request: Any) -> Any:
        request.headers["Authorization"] = value
        return request

    return authorize


@contextmanager
def posted(
    client: Any, url: str, payload: Any, headers: Any, timeout: Any, **for_stand_ins: Any
) -> Iterator[Any]:
    """The response, whatever its status, with the body unread where the client allows."""
    options = for_stand_ins
    # Another client, or a test's double, need not know the further arguments.
    if str(getattr(client.post, "__module__", "")).startswith("requests."):
        own_hooks = client.hooks["response"] if isinstance(client, requests.Session) else []
        own_hooks = [own_hooks] if callable(own_hooks) else own_hooks
        options = {"stream": True, "hooks": {"response": [*own_hooks, _guard_redirect]}}
        url, login = replies.split_login(url)
        if login:
            options["auth"] = _authorizing(login)
    response = client.post(url, json=payload, headers=headers, timeout=timeout, **options)
    try:
        history = getattr(response, "history", None)
        for earlier in history if isinstance(history, list) else ():
            if earlier.status_code not in _FOLLOWED:
                raise status_error(earlier)
        yield response
    finally:
        if isinstance(response, requests.Response) and response.raw is not None:
            response.close()


def status_error(response: Any) -> requests.HTTPError:
    return requests.HTTPError(f"the service answered {response.status_code}", response=response)


def raise_unless_success(response: Any) -> None:
    """`raise_for_status` alone lets a redirect pass."""
    if not replies.is_success(getattr(response, "status_code", None)):
        raise status_error(response)
    if hasattr(response, "raise_for_status"):
        response.raise_for_status()


def whole_json(response: Any) -> Any:
    """A double may have nothing but `json()`."""
    body = getattr(response, "content", None)
    if isinstance(body, bytes) and body:
        return replies.decode_json(body, response)
    return response.json()
