"""The commands, and the one place where a failure becomes a message."""

import os
import sys

import typer

from wayside.cli import accounts, asking, importing, serving
from wayside.cli.notes import note
from wayside.model.errors import WaysideError

app = typer.Typer(
    help="A situation centre for a city's roads and fleets.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serving.demo)
app.command()(serving.serve)
app.command("import")(importing.import_files)
app.command()(importing.imports)
app.command()(asking.search)
app.command()(asking.track)
app.command()(asking.query)
app.command()(asking.analyze)
app.command()(asking.report)
app.add_typer(accounts.tokens, name="token")
app.add_typer(accounts.users, name="user")


def main() -> None:
    try:
        app()
    except (WaysideError, UnicodeError) as error:
        note(f"wayside: {error}")
        sys.exit(1)
    except OSError as error:
        note(f"wayside: {error.filename or 'error'}: {error.strerror or error}")
        sys.exit(1)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in Polars is no Exception.
        if os.environ.get("WAYSIDE_TRACEBACK"):
            raise
        note(f"wayside: this is a bug: {error!r}. WAYSIDE_TRACEBACK=1 shows where it is.")
        sys.exit(1)
