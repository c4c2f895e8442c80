# From the repository's root: docker build -f deploy/container/Dockerfile -t aj-gateway .
FROM debian:12-slim AS build
WORKDIR /source
COPY deploy/install-packages deploy/
RUN deploy/install-packages run
COPY . .
RUN cmake -S . -B build && cmake --build build --target package --parallel "$(nproc)"

FROM debian:12-slim
COPY --from=build /source/build/aj-gateway_*.deb /tmp/
# A fixed id, so that a volume stays readable by the next image.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/aj-gateway --shell /usr/sbin/nologin aj-gateway \
    && apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/aj-gateway_*.deb curl \
    && rm -rf /tmp/aj-gateway_*.deb /var/lib/apt/lists/*
COPY --chown=root:aj-gateway deploy/container/config/ /etc/aj-gateway/

USER 10001:10001
VOLUME /var/lib/aj-gateway
EXPOSE 9410
HEALTHCHECK --interval=30s --timeout=10s \
    CMD curl --fail --silent --show-error --noproxy '*' "http://${AJ_HTTP_LISTEN:-127.0.0.1:9410}/healthz"
ENTRYPOINT ["aj-gateway"]
CMD ["run"]
