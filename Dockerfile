# The registry. `deploy/compose.yaml` runs it with Redis.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package toolwright-cli

FROM debian:bookworm-slim
# curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --no-create-home toolwright \
    && install --directory --owner toolwright --mode 700 /data
COPY --from=build /source/target/release/toolwright /usr/local/bin/
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 7700
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7700/readyz"]
ENTRYPOINT ["toolwright"]
CMD ["serve", "--listen", "0.0.0.0:7700", "--data", "/data"]
