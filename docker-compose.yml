services:
  bot:
    build: .
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    volumes:
      - data:/app/data
    stop_grace_period: 15s
    depends_on:
      postgres:
        condition: service_healthy
        required: false

  # docker compose --profile postgres up; see docs/hosting.md
  postgres:
    profiles: [postgres]
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: bleedout
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      # The image refuses to start if this volume holds only PostgreSQL 17's data.
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, bleedout]
      interval: 5s
      retries: 12

  # docker compose --profile postgres-upgrade run --rm postgres-upgrade; see docs/hosting.md
  postgres-upgrade:
    profiles: [postgres-upgrade]
    image: postgres:18
    command: [bash, /upgrade_postgres.sh, restore, /var/lib/postgresql]
    volumes:
      - postgres:/var/lib/postgresql
      - ./scripts/upgrade_postgres.sh:/upgrade_postgres.sh:ro
    depends_on:
      postgres-dump:
        condition: service_completed_successfully

  postgres-dump:
    profiles: [postgres-upgrade]
    image: postgres:17
    command: [bash, /upgrade_postgres.sh, dump, /var/lib/postgresql/data]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./scripts/upgrade_postgres.sh:/upgrade_postgres.sh:ro

volumes:
  data:
  postgres:
