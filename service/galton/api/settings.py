"""What an operator sets, through `GALTON_*` environment variables."""

from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from galton.api.serving.machine import usable_cores, usable_memory


def _split(given: object) -> object:
    if not isinstance(given, str):
        return given
    if not (items := given.replace(",", " ").split()):
        raise ValueError("it is set, but lists nothing")
    return items


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GALTON_", env_ignore_empty=True, frozen=True, validate_default=False)

    threads: PositiveInt = Field(default_factory=usable_cores)
    memory_bytes: PositiveInt = Field(default_factory=lambda: usable_memory() // 2)
    max_body_bytes: PositiveInt = 256 * 2**20
    time_limit: PositiveFloat = Field(default=60, allow_inf_nan=False)
    stream_time_limit: PositiveFloat = Field(default=3600, allow_inf_nan=False)
    grace_period: NonNegativeInt = 25
    api_keys: CommaSeparated = Field(default=[], repr=False)
    cors_origins: CommaSeparated = []
    dask_scheduler: str | None = None

    def environment_for(self, workers: int) -> dict[str, str]:
        """Each worker process's share of the threads and memory."""
        return {
            "GALTON_THREADS": str(max(1, self.threads // workers)),
            "GALTON_MEMORY_BYTES": str(max(1, self.memory_bytes // workers)),
        }
