# An image that runs the jobs of schedules.yaml under cron. docs/install.md says how to build and run it.

# `source` is schedplan's checkout. With a release's archive, drop this stage and copy its program instead.
FROM rust:1.95-slim-bookworm AS build
RUN --mount=type=bind,from=source,target=/source \
    cargo install --locked --path /source --target-dir /tmp/target --root /usr/local

# Any image that is built on Debian 12 or later will do, such as python:3-slim or node:slim.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates cron tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 app
COPY --from=build /usr/local/bin/schedplan /usr/local/bin/schedplan
WORKDIR /app
COPY . .

# The installed jobs and their records must outlive the container, or a run during a deployment is lost unseen.
VOLUME ["/etc/schedplan", "/var/lib/schedplan"]
HEALTHCHECK --interval=5m CMD ["schedplan", "doctor"]
# Name here each of the container's variables that the jobs need.
ENTRYPOINT ["/app/start", "DATABASE_URL"]
