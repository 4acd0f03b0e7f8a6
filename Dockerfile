FROM python:3.14.8-slim-trixie AS build
WORKDIR /source
COPY pyproject.toml requirements.txt README.md ./
COPY service service
# "[cluster]" adds Dask, as compose.yaml does.
ARG EXTRAS=""
RUN python -m venv /opt/galton \
    && /opt/galton/bin/pip install --no-cache-dir --constraint requirements.txt ".${EXTRAS}"
# Compiles the kernels. A processor of another kind compiles them again at its first start.
RUN NUMBA_CACHE_DIR=/var/cache/galton /opt/galton/bin/galton openapi /source/openapi.json

FROM python:3.14.8-slim-trixie
COPY --from=build /opt/galton /opt/galton
COPY --from=build --chown=10001:0 --chmod=775 /var/cache/galton /var/cache/galton
ENV PATH=/opt/galton/bin:$PATH NUMBA_CACHE_DIR=/var/cache/galton
USER 10001
VOLUME /var/cache/galton
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=3s --start-period=180s \
    CMD ["python", "-c", "from http.client import HTTPConnection; c = HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); assert c.getresponse().status == 200"]
CMD ["galton", "serve", "--host", "0.0.0.0"]
