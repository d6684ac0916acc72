# pg_snowflake in the official image of PostgreSQL, or in another that is made of Debian's packages:
#   docker build -f Containerfile --build-arg BASE=postgres:18 -t postgres-snowflake:18 .
# With "--target volume", the image has only our files, for CloudNativePG to mount.
ARG BASE=docker.io/library/postgres:18
ARG RUST=docker.io/library/rust:1-slim-bookworm

FROM ${RUST} AS rust

# On the base itself, so that the library fits its PostgreSQL and its C library.
FROM ${BASE} AS build
# The official image sets this. For a base that does not, pass it.
ARG PG_MAJOR
USER root
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    build-essential ca-certificates libclang-dev pkg-config "postgresql-server-dev-${PG_MAJOR:?}"
WORKDIR /source
COPY . .
RUN export PG_CONFIG="/usr/lib/postgresql/$PG_MAJOR/bin/pg_config" \
    && make install DESTDIR=/installed \
    && make install LIBRARY_DIR=/volume/lib EXTENSION_DIR=/volume/share/extension

FROM scratch AS volume
COPY --from=build /volume /

FROM ${BASE}
COPY --from=build /installed /
