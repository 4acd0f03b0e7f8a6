import weakref

from galton.api.bodies.receiving import reader_for


def test_an_upload_is_freed_as_soon_as_its_request_ends():
    reader = reader_for("multipart/form-data; boundary=b", 100, takes_file=True)
    reader.write(b'--b\r\nContent-Disposition: form-data; name="data"\r\n\r\nx\n1\r\n--b--\r\n')
    assert reader.body().file == b"x\n1"
    memory = weakref.ref(reader.body().file.obj)
    del reader
    assert memory() is None
