"""Users, tokens, console sessions and log-in links. Only hashes of secrets are stored."""

import hashlib
import secrets
import threading
from datetime import timedelta
from enum import StrEnum
from typing import Any

import argon2
import polars as pl
import sqlalchemy as sa

from wayside.access.roles import Principal, Role
from wayside.catalog.database import Catalog
from wayside.catalog.tables import credentials, users
from wayside.model.clock import now_ms
from wayside.model.errors import InvalidInputError, NotFoundError, NotLoggedInError
from wayside.model.streams import TIME

SESSION_LIFE = timedelta(hours=12)
MIN_PASSWORD_LENGTH = 8
MAX_NAME_LENGTH = 100

_LISTED = {"name": pl.String, "role": pl.String, "tables": pl.List(pl.String), "created": TIME}


class _Kind(StrEnum):
    TOKEN = "token"
    SESSION = "session"
    LINK = "link"


class Accounts:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._known: dict[str, tuple[Principal, int | None]] = {}
        self._hasher = argon2.PasswordHasher()
        self._hashing = threading.Lock()  # Each hash takes 64 MB, so they take turns.

    def identify(self, secret: str) -> Principal:
        """Who holds this token or session. After the first call it answers from memory."""
        if (known := self._known.get(secret)) is None:
            with self._catalog.transaction() as connection:
                row = _find(connection, secret, _Kind.TOKEN, _Kind.SESSION)
                known = self._known[secret] = _principal(row), row.expires
        principal, expires = known
        if expires is not None and expires < now_ms():
            raise NotLoggedInError("The session has ended. Log in again.")
        return principal

    def recall(self, secret: str) -> Principal | None:
        """The holder of a lasting token that was identified before. This never waits."""
        known = self._known.get(secret)
        return known[0] if known and known[1] is None else None

    def admit_local(self, principal: Principal) -> str:
        """A token that lives only as long as this process, for commands run beside it."""
        secret = _new_secret()
        self._known[secret] = principal, None
        return secret

    def create_token(self, holder: Principal) -> str:
        _check_name(holder.name)
        with self._catalog.transaction() as connection:
            if connection.scalar(credentials.select().where(_named(holder.name, _Kind.TOKEN))):
                raise InvalidInputError(
                    f"There is a token named {holder.name!r}. Revoke it or choose another name."
                )
            return _issue(connection, holder, _Kind.TOKEN)

    def revoke_token(self, name: str) -> None:
        if not self._revoke(_named(name, _Kind.TOKEN)):
            raise NotFoundError(f"There is no token named {name!r}.")

    def tokens(self) -> pl.DataFrame:
        return self._catalog.frame(credentials, _LISTED, credentials.c.kind == _Kind.TOKEN)

    def set_user(self, user: Principal, password: str) -> None:
        """Create a user, or replace their role and password and end their sessions."""
        _check_name(user.name)
        if len(password) < MIN_PASSWORD_LENGTH:
            raise InvalidInputError(f"A password needs {MIN_PASSWORD_LENGTH} characters or more.")
        with self._hashing:
            password_hash = self._hasher.hash(password)
        with self._catalog.transaction() as connection:
            connection.execute(users.delete().where(users.c.name == user.name))
            connection.execute(users.insert().values(password_hash=password_hash, **_record(user)))
        self._revoke(_named(user.name, _Kind.SESSION))

    def remove_user(self, name: str) -> None:
        if not self._catalog.execute(users.delete().where(users.c.name == name)):
            raise NotFoundError(f"There is no user named {name!r}.")
        self._revoke(_named(name, _Kind.SESSION))

    def users(self) -> pl.DataFrame:
        return self._catalog.frame(users, _LISTED)

    def log_in(self, name: str, password: str) -> str:
        """A new session's secret."""
        found = self._catalog.rows(users.select().where(users.c.name == name))
        wrong = NotLoggedInError("The name or the password is wrong.")
        with self._hashing:
            if not found:
                self._hasher.hash(password)  # Takes as long as a wrong password does.
                raise wrong
            try:
                self._hasher.verify(found[0].password_hash, password)
            except argon2.exceptions.VerificationError:
                raise wrong from None
        with self._catalog.transaction() as connection:
            return _issue(connection, _principal(found[0]), _Kind.SESSION)

    def create_link(self, holder: Principal) -> str:
        """A code that `redeem_link` turns into a session, once."""
        with self._catalog.transaction() as connection:
            return _issue(connection, holder, _Kind.LINK)

    def redeem_link(self, code: str) -> str:
        with self._catalog.transaction() as connection:
            link = _find(connection, code, _Kind.LINK)
            connection.execute(credentials.delete().where(credentials.c.hash == link.hash))
            return _issue(connection, _principal(link), _Kind.SESSION)

    def log_out(self, secret: str) -> None:
        self._revoke((credentials.c.hash == _hash(secret)) & (credentials.c.kind == _Kind.SESSION))

    def _revoke(self, which: sa.ColumnElement[bool]) -> bool:
        with self._catalog.transaction() as connection:
            delete = credentials.delete().where(which).returning(credentials.c.hash)
            revoked = set(connection.scalars(delete))
            self._known = {s: k for s, k in self._known.items() if _hash(s) not in revoked}
        return bool(revoked)


def _issue(connection: sa.Connection, holder: Principal, kind: _Kind) -> str:
    secret, now = _new_secret(), now_ms()
    expires = None if kind is _Kind.TOKEN else now + SESSION_LIFE // timedelta(milliseconds=1)
    connection.execute(credentials.delete().where(credentials.c.expires < now))
    connection.execute(
        credentials.insert().values(
            hash=_hash(secret), kind=kind, expires=expires, **_record(holder)
        )
    )
    return secret


def _find(connection: sa.Connection, secret: str, *kinds: _Kind) -> Any:
    row = connection.execute(
        credentials.select().where(
            credentials.c.hash == _hash(secret),
            credentials.c.kind.in_(kinds),
            credentials.c.expires.is_(None) | (credentials.c.expires >= now_ms()),
        )
    ).first()
    if row is None:
        raise NotLoggedInError(f"This {' or '.join(kinds)} is unknown, used up or revoked.")
    return row


def _named(name: str, kind: _Kind) -> sa.ColumnElement[bool]:
    return (credentials.c.name == name) & (credentials.c.kind == kind)


def _record(holder: Principal) -> dict[str, Any]:
    tables = None if holder.tables is None else sorted(holder.tables)
    return {"name": holder.name, "role": holder.role, "tables": tables, "created": now_ms()}


def _principal(row: Any) -> Principal:
    return Principal(
        row.name, Role(row.role), None if row.tables is None else frozenset(row.tables)
    )


def _check_name(name: str) -> None:
    if not (name.strip() and name.isprintable() and len(name) <= MAX_NAME_LENGTH):
        raise InvalidInputError(f"A name needs 1 to {MAX_NAME_LENGTH} printable characters.")


def _new_secret() -> str:
    return "ws_" + secrets.token_urlsafe(32)


def _hash(secret: str) -> str:
    """Secrets are random and long, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
