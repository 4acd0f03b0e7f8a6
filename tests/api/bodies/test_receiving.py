import asyncio
import gc
import weakref

import httpx

from galton.api import exchange
from galton.api.app import create_app
from galton.api.bodies.receiving import reader_for
from galton.engine.errors import Refusal


def test_an_upload_is_freed_as_soon_as_its_request_ends():
    reader = reader_for("multipart/form-data; boundary=b", 100, takes_file=True)
    reader.write(b'--b\r\nContent-Disposition: form-data; name="data"\r\n\r\nx\n1\r\n--b--\r\n')
    assert reader.body().file == b"x\n1"
    memory = weakref.ref(reader.body().file.obj)
    del reader
    assert memory() is None


def test_a_refused_upload_is_freed_without_a_collection(monkeypatch):
    files = []

    def refuse(body, request_type):
        files.append(weakref.ref(body.file.obj))
        raise Refusal("No.")

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app()), base_url="http://galton") as client:
            return await client.post("/distributions/summarize", files={"data": b"1\n" * 100_000})

    monkeypatch.setattr(exchange, "decode", refuse)
    gc.disable()
    try:
        assert asyncio.run(post()).status_code == 422
        assert files[0]() is None
    finally:
        gc.enable()
