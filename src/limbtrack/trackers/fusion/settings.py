"""Settings of the default tracker."""

from pydantic import Field

from limbtrack.files import Entry


class FusionSettings(Entry):
    detail: float = Field(
        1.0, ge=0.25, le=4, description="Pixels across each part. More is finer and slower."
    )
