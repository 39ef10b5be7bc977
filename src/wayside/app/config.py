"""The settings in `wayside.toml`."""

import tomllib
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec

from wayside.model.clock import zone_named
from wayside.model.errors import FolderError, InvalidInputError

TEMPLATE = """\
# Settings of this Wayside. Restart the server after a change.

# The city's name, shown in the console.
# name = "Perm"

# The city's time zone. Days and hours follow it, and so do times that come without a zone.
# timezone = "Asia/Yekaterinburg"

# Raster map tiles. Without them the console draws the network itself and makes no outside request.
# tile_url = "https://tiles.example.org/{z}/{x}/{y}.png"
# tile_attribution = "© OpenStreetMap contributors"
"""


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str = "Wayside"
    timezone: str | None = None
    tile_url: Annotated[str, msgspec.Meta(pattern=r"^https?://[^\s;,'\"]+$")] | None = None
    tile_attribution: str = ""

    @property
    def zone(self) -> ZoneInfo:
        """The zone of the city's days: UTC until one is set."""
        return zone_named(self.timezone or "UTC")


def read_config(path: Path) -> Config:
    try:
        config = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Config)
        zone_named(config.timezone or "UTC")
    except FileNotFoundError:
        return Config()
    except (ValueError, InvalidInputError) as error:
        settings = ", ".join(Config.__struct_fields__)
        raise FolderError(
            f"{path}: {str(error).rstrip('.')}. The settings are: {settings}."
        ) from None
    return config
