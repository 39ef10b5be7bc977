"""Options that many commands share. Like every module here, it imports nothing slow at the top."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DATA = Path("wayside-data")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"
    XLSX = "xlsx"


Data = Annotated[Path, typer.Option("--data", envvar="WAYSIDE_DATA", help="The data folder.")]
FormatOption = Annotated[
    Format | None, typer.Option("--format", help="By default a table, or what --output ends in.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")]
Purpose = Annotated[str | None, typer.Option(help="Why you are looking; goes in the audit table.")]
FirstDay = Annotated[str | None, typer.Option("--from", metavar="DAY", help="The first day.")]
LastDay = Annotated[str | None, typer.Option("--to", metavar="DAY", help="The last day, included.")]
