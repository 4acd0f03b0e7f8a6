"""vl-convert in a process of its own: it holds the GIL, takes 200 MB, and cannot be interrupted."""

import multiprocessing
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Literal

from galton.engine.errors import Refusal
from galton.engine.job import checkpoint

Product = Literal["svg", "png", "javascript"]

_POLL_SECONDS = 0.05
_PNG_SCALE = 1.5
_PICTURES_PER_PROCESS = 500  # its memory only grows


class Renderer:
    """Starts when first asked, and does one thing at a time."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._running: tuple[BaseProcess, Connection] | None = None
        self._made = 0

    def make(self, product: Product, specification: str = "") -> bytes:
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            checkpoint()
        try:
            return self._ask(product, specification)
        except EOFError, OSError:
            self.stop()
            raise Refusal("The picture's renderer stopped. Try again, or ask for `format=vega`.", "busy") from None
        except BaseException:
            self.stop()
            raise
        finally:
            self._turn.release()

    def stop(self) -> None:
        if self._running:
            process, connection = self._running
            self._running, self._made = None, 0
            process.kill()
            process.join()
            connection.close()

    def _ask(self, product: Product, specification: str) -> bytes:
        if self._running and (self._made >= _PICTURES_PER_PROCESS or not self._running[0].is_alive()):
            self.stop()
        self._running = self._running or _start()
        self._made += 1
        connection = self._running[1]
        connection.send((product, specification))
        while not connection.poll(_POLL_SECONDS):
            checkpoint()
        if isinstance(made := connection.recv(), Exception):
            raise made
        return made


def _start() -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), name="galton-renderer", daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then stops this
    with suppress(EOFError, OSError):
        while True:
            product, specification = connection.recv()
            try:
                connection.send(_convert(product, specification))
            except ValueError as error:
                connection.send(error)


def _convert(product: Product, specification: str) -> bytes:
    import vl_convert

    if product == "javascript":
        return vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]  # its stub omits the default
    if product == "png":
        return vl_convert.vegalite_to_png(specification, scale=_PNG_SCALE, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[]).encode()


RENDERER = Renderer()
