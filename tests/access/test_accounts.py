import pytest

from wayside.access import accounts as module
from wayside.access.roles import Principal, Role
from wayside.model.errors import InvalidInputError, NotLoggedInError

ANNA = Principal("anna", Role.OPERATOR, frozenset({"reads"}))
PASSWORD = "correct horse"


@pytest.fixture
def accounts(local):
    local.centre.accounts.set_user(ANNA, PASSWORD)
    return local.centre.accounts


def test_secrets_are_stored_only_as_hashes(local, accounts):
    secrets = [PASSWORD, accounts.create_token(ANNA), accounts.log_in("anna", PASSWORD)]
    stored = b"".join(file.read_bytes() for file in local.centre.folder.catalog.parent.iterdir())
    assert b"$argon2id$" in stored
    assert not any(secret.encode() in stored for secret in secrets)


def test_token_works_across_a_restart_until_it_is_revoked(local, accounts):
    token = accounts.create_token(ANNA)
    with pytest.raises(InvalidInputError, match="anna"):
        accounts.create_token(ANNA)
    local.reopen()
    assert local.centre.accounts.identify(token) == ANNA
    local.desk.revoke_token("anna")
    assert local.centre.accounts.recall(token) is None
    with pytest.raises(NotLoggedInError):
        local.centre.accounts.identify(token)


@pytest.mark.parametrize(("name", "password"), [("anna", "wrong"), ("nobody", PASSWORD)])
def test_wrong_name_and_wrong_password_get_one_answer(accounts, name, password):
    with pytest.raises(NotLoggedInError, match="name or the password"):
        accounts.log_in(name, password)


@pytest.mark.parametrize("ending", ["log out", "new password", "removal", "age"])
def test_session_ends(accounts, monkeypatch, ending):
    session = accounts.log_in("anna", PASSWORD)
    assert accounts.identify(session) == ANNA
    {
        "log out": lambda: accounts.log_out(session),
        "new password": lambda: accounts.set_user(ANNA, "another password"),
        "removal": lambda: accounts.remove_user("anna"),
        "age": lambda: monkeypatch.setattr(module, "now_ms", lambda: 2**50),
    }[ending]()
    with pytest.raises(NotLoggedInError):
        accounts.identify(session)


def test_link_logs_in_once_and_is_no_token(accounts):
    code = accounts.create_link(ANNA)
    with pytest.raises(NotLoggedInError):
        accounts.identify(code)
    assert accounts.identify(accounts.redeem_link(code)) == ANNA
    with pytest.raises(NotLoggedInError):
        accounts.redeem_link(code)
