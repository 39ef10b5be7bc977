"""`wayside import` and `wayside imports`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wayside.cli.notes import note
from wayside.cli.options import DEFAULT_DATA, Data, FormatOption, Output
from wayside.model.errors import InvalidInputError


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


def import_files(
    kind: Annotated[
        str | None, typer.Argument(help="reads, counts, checkpoints or cameras.")
    ] = None,
    files: Annotated[
        list[Path] | None, typer.Argument(help="CSV, TSV, JSON, NDJSON, Parquet, xlsx or gzip.")
    ] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=COLUMN", help="Take a field from this column."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="For times without a zone. By default the city's.")
    ] = None,
    units: Annotated[
        list[str] | None, typer.Option("--unit", metavar="FIELD=UNIT", help="Such as speed=mph.")
    ] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="For dates like 01/02/2026.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If it is not recognised.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of an xlsx file.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how it would be read; store nothing.")
    ] = False,
    undo: Annotated[int | None, typer.Option(metavar="ID", help="Take an import back.")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Import files. Importing one twice changes nothing."""
    from wayside.app.folder import Folder
    from wayside.cli.desks import open_desk
    from wayside.cli.transfer import check, preview, transfer
    from wayside.formats.files import FileOptions
    from wayside.model.clock import zone_named
    from wayside.model.streams import schema_named

    if undo is not None:
        if files or dry_run:
            raise InvalidInputError("--undo takes an import's number, and no files or --dry-run.")
        with open_desk(data) as desk:
            desk.undo_import(undo)
        note(f"Import {undo} is undone, with all that was derived from it.")
        return
    if not (kind and files):
        raise InvalidInputError("Name a kind and a file, as in: wayside import reads january.csv")
    schema, config = schema_named(kind), Folder(data).config
    options = FileOptions(
        mapping=_pairs("--map", mapping),
        zone=zone_named(timezone).key if timezone else None,
        city_zone=config.timezone,
        units=_pairs("--unit", units),
        date_order=date_order.value if date_order else None,
        encoding=encoding,
        sheet=sheet,
    )
    check(files)
    if dry_run:
        for path in files:
            preview(path, schema, options, config.timezone or options.zone or "UTC")
        return
    with open_desk(data) as desk:
        transfer(desk, files, schema, options)


def imports(format: FormatOption = None, output: Output = None, data: Data = DEFAULT_DATA) -> None:
    """List the imports, with the numbers that `import --undo` takes."""
    from wayside.cli.desks import open_desk
    from wayside.cli.output import show

    with open_desk(data) as desk:
        show([desk.imports()], format, output)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or []:
        field, equals, value = text.partition("=")
        if not equals:
            raise InvalidInputError(f"{option} takes FIELD=VALUE, not {text!r}.")
        pairs[field.strip()] = value
    return pairs
