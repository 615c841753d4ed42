# Copy .env.example to .env and fill it in. docs/operations.md has the rest.
x-drscreen: &drscreen
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 100s
  environment:
    DRSCREEN_DATABASE_URL: postgresql://drscreen:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/drscreen
    DRSCREEN_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    DRSCREEN_MAIL__PASSWORD: ${MAIL_PASSWORD:-}
    TZ: ${TZ:-UTC}
  volumes:
    - home:/var/lib/drscreen
    - ${SETTINGS_FILE:-./deploy/drscreen.toml}:/var/lib/drscreen/drscreen.toml:ro
    - ${ARCHIVE:?set it in .env}:/archive:ro
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-health: &health {interval: 30s, timeout: 15s, start_period: 60s}

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: drscreen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, drscreen]
      interval: 5s

  # It holds only wake-ups, so it saves nothing.
  redis:
    image: redis:7.2
    user: redis
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *drscreen
    command: [drscreen, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  watcher:
    <<: *drscreen
    command: [drscreen, watch]
    healthcheck:
      <<: *health
      test: [CMD, drscreen, alive, watcher]

  worker: &worker
    <<: *drscreen
    command: [drscreen, worker]
    healthcheck:
      <<: *health
      test: [CMD, drscreen, alive, worker]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args: {EXTRAS: "[gpu]"}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  pages:
    <<: *drscreen
    command: [drscreen, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/login')"]

  # A PACS to try things with; see docs/pacs.md. It has no login, so give it no real patients.
  orthanc:
    image: jodogne/orthanc-plugins:1.12.4
    profiles: [demo]
    command: [/etc/orthanc/orthanc.json]
    volumes:
      - orthanc:/var/lib/orthanc/db
      - ./deploy/orthanc.json:/etc/orthanc/orthanc.json:ro
    ports:
      - 127.0.0.1:8042:8042
      - 127.0.0.1:4242:4242

volumes:
  home:
  orthanc:
  postgres:
