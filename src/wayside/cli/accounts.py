"""`wayside token` and `wayside user`."""

import sys
from typing import Annotated

import typer

from wayside.access.roles import Principal, Role
from wayside.cli.notes import note
from wayside.cli.options import DEFAULT_DATA, Data, FormatOption, Output

tokens = typer.Typer(help="Tokens, for programs and cameras.", no_args_is_help=True)
users = typer.Typer(help="Users, who log in to the console.", no_args_is_help=True)

RoleOption = Annotated[Role, typer.Option(help="What the holder may do and see.")]
Tables = Annotated[
    list[str] | None, typer.Option("--table", help="Allow only this table. Repeat for more.")
]


@tokens.command("create")
def create_token(
    name: str, role: RoleOption, tables: Tables = None, data: Data = DEFAULT_DATA
) -> None:
    """Print a new token. It cannot be shown again."""
    from wayside.cli.desks import open_desk

    with open_desk(data) as desk:
        print(desk.create_token(_principal(name, role, tables)))


@tokens.command("revoke")
def revoke_token(name: str, data: Data = DEFAULT_DATA) -> None:
    """Make a token useless, at once."""
    from wayside.cli.desks import open_desk

    with open_desk(data) as desk:
        desk.revoke_token(name)
    note(f"Revoked {name}.")


@tokens.command("list")
def list_tokens(
    format: FormatOption = None, output: Output = None, data: Data = DEFAULT_DATA
) -> None:
    """List the tokens' names and roles."""
    from wayside.cli.desks import open_desk
    from wayside.cli.output import show

    with open_desk(data) as desk:
        show([desk.tokens()], format, output)


@users.command("add")
def add_user(
    name: str,
    role: RoleOption,
    tables: Tables = None,
    password_stdin: Annotated[
        bool, typer.Option("--password-stdin", help="Read the password from standard input.")
    ] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Add a user, or give an existing one a new role and password."""
    from wayside.cli.desks import open_desk

    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    with open_desk(data) as desk:
        desk.set_user(_principal(name, role, tables), password)
    note(f"{name} can log in as {role}.")


@users.command("remove")
def remove_user(name: str, data: Data = DEFAULT_DATA) -> None:
    """Remove a user and end their sessions."""
    from wayside.cli.desks import open_desk

    with open_desk(data) as desk:
        desk.remove_user(name)
    note(f"Removed {name}.")


@users.command("list")
def list_users(
    format: FormatOption = None, output: Output = None, data: Data = DEFAULT_DATA
) -> None:
    """List the users and their roles."""
    from wayside.cli.desks import open_desk
    from wayside.cli.output import show

    with open_desk(data) as desk:
        show([desk.users()], format, output)


def _principal(name: str, role: Role, tables: list[str] | None) -> Principal:
    return Principal(name, role, frozenset(tables) if tables else None)
