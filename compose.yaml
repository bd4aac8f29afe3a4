# The team set-up. docs/deployment.md says what goes in .env, and how to put HTTPS in front.
name: medlabel

x-medlabel: &medlabel
  build: .
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgresql://medlabel:${POSTGRES_PASSWORD:?set it in .env}@postgres/medlabel
    CELERY_BROKER_URL: redis://redis/0
    MEDLABEL_URL: ${MEDLABEL_URL:-}
    MEDLABEL_PROXY: "*" # only this host can reach the port, and Docker hides its address
  volumes: [data:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *medlabel
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
      start_period: 30s

  worker:
    <<: *medlabel
    command: [worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: medlabel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, medlabel]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it carries only job ids, which are sent again if they are lost
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
