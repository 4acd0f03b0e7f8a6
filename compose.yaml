# Galton with a Dask cluster. Dask runs whatever code it is sent, so its network has no way in or out.
x-galton: &galton
  build:
    context: .
    args:
      EXTRAS: "[cluster]"
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  networks: [cluster]

services:
  api:
    <<: *galton
    environment:
      GALTON_DASK_SCHEDULER: tcp://scheduler:8786
    networks: [default, cluster]
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 30s
    depends_on: [scheduler]

  scheduler:
    <<: *galton
    command: [dask, scheduler, --no-dashboard]
    healthcheck:
      disable: true

  worker:
    <<: *galton
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --no-dashboard, --preload, galton.api.serving.worker]
    healthcheck:
      disable: true
    deploy:
      replicas: 2
    depends_on: [scheduler]

networks:
  cluster:
    internal: true
