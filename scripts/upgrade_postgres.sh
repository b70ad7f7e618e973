#!/usr/bin/env bash
# Converts the compose volume from PostgreSQL 17, at its root, to PostgreSQL 18, in 18/docker. 17's files are kept.
#   upgrade_postgres.sh dump VOLUME       with 17's programs on PATH
#   upgrade_postgres.sh restore VOLUME    with 18's
set -euo pipefail
step="$1" volume="$2"
data_directory="$volume/18/docker" staging_directory="$volume/18.partial" dump_file="$volume/upgrade.sql"

exit_with_error() {
    echo "$1" >&2
    exit 1
}

start_server() {
    socket_directory="$(mktemp -d)"
    export PGHOST="$socket_directory" PGUSER=bleedout PGDATA="$1"
    pg_ctl --silent --wait --timeout 600 --options "-c listen_addresses='' -k $socket_directory" start
    trap stop_server EXIT
}

stop_server() {
    trap - EXIT
    pg_ctl --silent --wait --timeout 600 --mode fast stop
    rmdir "$socket_directory"
}

dump_databases() {
    start_server "$volume"
    pg_dumpall --file "$dump_file.partial"
    stop_server
    mv "$dump_file.partial" "$dump_file"
}

restore_databases() {
    rm -rf "$staging_directory"
    initdb --pgdata "$staging_directory/docker" --username bleedout --auth trust > /dev/null
    cp "$volume"/{pg_hba,postgresql,postgresql.auto}.conf "$staging_directory/docker"
    start_server "$staging_directory/docker"
    # initdb has already created that role.
    sed '0,/^CREATE ROLE bleedout;$/{//d}' "$dump_file" | psql --quiet --set ON_ERROR_STOP=1 --output /dev/null postgres
    vacuumdb --quiet --all --analyze-only
    stop_server
    # The rename is atomic, so the server never starts on a partial restore.
    mv --no-target-directory "$staging_directory" "$volume/18"
    rm "$dump_file"
    echo "The volume now holds PostgreSQL 18's data."
}

if [ -s "$data_directory/PG_VERSION" ]; then
    echo "The volume already holds PostgreSQL 18's data. Nothing was changed."
    exit 0
fi
grep -qsx 17 "$volume/PG_VERSION" || exit_with_error "The volume holds no PostgreSQL 17 data to upgrade."
# PostgreSQL cannot detect a server in another container, and two servers would corrupt the data.
[ ! -e "$volume/postmaster.pid" ] || exit_with_error "PostgreSQL 17 is running, or did not shut down cleanly.
Run: docker compose --profile postgres down
If this error remains, run: docker compose run --rm postgres-dump rm /var/lib/postgresql/data/postmaster.pid"

if [ "$(id -u)" = 0 ]; then
    # When the 18 image refuses to start, it leaves these empty directories, and root owns the outer one.
    [ ! -d "$data_directory" ] || rmdir "$data_directory" "$volume/18"
    exec runuser -u postgres -- env PATH="$PATH" bash "$0" "$@"
fi
cd "$volume"
"${step}_databases"
