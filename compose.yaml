# `docker compose up -d` runs the bot, with the settings in .env, or those that
# `docker compose run --rm bot setup` asks for. docs/operating.md has the rest.
name: threadsmith

x-environment: &environment
  THREADSMITH_DATA_DIR: /data/threadsmith-data
  THREADSMITH_CACHE_DIR: /cache
  THREADSMITH_SANDBOX: bwrap
  THREADSMITH_LISTEN_ADDRESS: 0.0.0.0
  # So that advice names `docker compose` commands.
  STARTED_BY: compose
  # The host `postgres` is there only with the profile.
  THREADSMITH_DATABASE_URL: ${THREADSMITH_DATABASE_URL:-${COMPOSE_PROFILES:+${POSTGRES_PASSWORD:+postgres://threadsmith@postgres/threadsmith}}}
  PGPASSWORD: ${POSTGRES_PASSWORD:-}

x-threadsmith: &threadsmith
  build:
    context: .
    dockerfile: docker/Dockerfile
  env_file:
    - path: .env
      required: false
  # With no model or a wrong setting, the process says so and waits, so this does not loop.
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres:
      condition: service_healthy
      required: false
  extra_hosts:
    - host.docker.internal:host-gateway
  read_only: true
  # A run may have 400 processes and threads, and as many go at once as there are cores.
  pids_limit: 8192
  # For clones and package tools. A run's own files are elsewhere.
  tmpfs:
    - /tmp:exec,mode=1777,size=2g
  cap_drop:
    - ALL
  # Bubblewrap needs no capability, but it must make namespaces, and mount in them.
  security_opt:
    # Docker's own filter refuses the calls for both.
    - seccomp=docker/seccomp.json
    # Its AppArmor profile and its SELinux label refuse every mount.
    - apparmor=unconfined
    - label=disable
    # The kernel mounts no new /proc while parts of the old one are covered.
    - systempaths=unconfined

services:
  bot:
    <<: *threadsmith
    environment:
      <<: *environment
      THREADSMITH_DASHBOARD_PORT: ${THREADSMITH_DASHBOARD_PORT:-8710}
      THREADSMITH_PREVIEW_PORT: ${THREADSMITH_PREVIEW_PORT:-8711}
    ports:
      - 127.0.0.1:${THREADSMITH_DASHBOARD_PORT:-8710}:${THREADSMITH_DASHBOARD_PORT:-8710}
      - 127.0.0.1:${THREADSMITH_PREVIEW_PORT:-8711}:${THREADSMITH_PREVIEW_PORT:-8711}
    volumes:
      - data:/data
      - cache:/cache
    # With no platform's token the bot reads its input, and would end with it.
    stdin_open: true
    healthcheck:
      test:
        - CMD
        - node
        - --eval
        - 'fetch("http://127.0.0.1:${THREADSMITH_DASHBOARD_PORT:-8710}/healthz").then(({ ok }) => process.exit(ok ? 0 : 1))'

  # COMPOSE_PROFILES=cluster and POSTGRES_PASSWORD in .env add these. See docs/cluster.md.
  worker:
    <<: *threadsmith
    profiles: [cluster]
    command: worker
    environment: *environment
    volumes:
      - data:/data
      - cache:/cache
    deploy:
      replicas: 2

  postgres:
    profiles: [cluster]
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: threadsmith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on its socket too.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, threadsmith]
      interval: 5s
      start_period: 60s

volumes:
  data:
  cache:
  postgres:
