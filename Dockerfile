FROM python:3.15-slim

WORKDIR /source
COPY pyproject.toml constraints.txt README.md NOTICE ./
COPY bot bot
COPY migrations migrations
RUN pip install --no-cache-dir -c constraints.txt ".[postgres]" \
    && useradd --system --uid 10001 bleedout \
    && install -d -o bleedout -m 700 /app/data

# The default database and its backups are under ./data.
USER bleedout
WORKDIR /app
VOLUME /app/data
ENTRYPOINT ["bleedout"]
CMD ["run"]
