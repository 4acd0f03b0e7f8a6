"""What all requests share."""

from concurrent.futures import ThreadPoolExecutor

from galton.api.settings import Settings
from galton.engine.job import Workers


class Capacity:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.requests = ThreadPoolExecutor(32, "request")
        self.threads = Workers(ThreadPoolExecutor(settings.threads, "chunk"), settings.threads)
