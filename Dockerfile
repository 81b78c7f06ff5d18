FROM python:3.11-slim AS build
RUN python -m venv /opt/deskhand
WORKDIR /source
COPY . .
RUN /opt/deskhand/bin/pip install --no-cache-dir -c requirements.lock '.[postgres]'

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home deskhand && install -d -o deskhand -m 700 /data
COPY --from=build /opt/deskhand /opt/deskhand
ENV PATH=/opt/deskhand/bin:$PATH DATA_DIR=/data MONITOR_LISTEN=127.0.0.1:9464 WEBHOOK_LISTEN=0.0.0.0:8080
USER deskhand
WORKDIR /app
VOLUME /data
HEALTHCHECK --start-period=60s CMD ["python", "-P", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["deskhand"]
CMD ["run"]
