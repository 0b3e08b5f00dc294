# From the repository's root: docker build --file deploy/Dockerfile --tag leasehold .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# A cache mount is gone after its step, so the binary is copied out within it.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --package leasehold \
    && install --strip target/release/leasehold /usr/local/bin/leasehold \
    && cargo fetch --locked && python3 packaging/notices.py >LICENSE-THIRD-PARTY

# Debian rather than an empty base, so that an image built on this one can install MCP servers.
FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/local/bin/leasehold /usr/local/bin/
COPY --from=build /src/LICENSE-* /usr/share/doc/leasehold/
# A number, because Kubernetes cannot tell whether a name is root.
USER 65532:65532
ENV HOME=/tmp LEASEHOLD_LISTEN=0.0.0.0:8080 LEASEHOLD_LOG_FORMAT=json
EXPOSE 8080
ENTRYPOINT ["leasehold"]
CMD ["--help"]
