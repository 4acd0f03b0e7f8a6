"""What an operator sets, through `GALTON_*` environment variables."""

from pydantic import Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from galton.api.machine import usable_cores, usable_memory


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GALTON_", env_ignore_empty=True, frozen=True)

    threads: PositiveInt = Field(default_factory=usable_cores)
    memory_bytes: PositiveInt = Field(default_factory=lambda: usable_memory() // 2)
    max_body_bytes: PositiveInt = 256 * 2**20
    time_limit: PositiveFloat = 60
    stream_time_limit: PositiveFloat = 3600
