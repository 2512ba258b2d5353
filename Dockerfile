# Builds the Debian package, and installs it in an image that holds nothing else. See docs/deploy.md.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
# The tools are a layer of their own, which a change to the source leaves alone.
COPY packages.txt ./
COPY tools/install-packages tools/
RUN tools/install-packages build
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache make package

FROM ${BASE}
RUN --mount=type=bind,from=build,source=/src/build,target=/build \
    apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /build/weighbridge_*.deb \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-log-init --home-dir /data --shell /usr/sbin/nologin weighbridge \
 && install -d -o weighbridge -g weighbridge /data

# A number, so that Kubernetes can see that it is not root.
USER 10001:10001
# Off loopback the server always asks for a token: WEIGHBRIDGE_TOKEN, or else one that it writes to /data/token.
ENV WEIGHBRIDGE_HOST=0.0.0.0 WEIGHBRIDGE_PORT=8080 WEIGHBRIDGE_DATA_DIR=/data
# The server writes nowhere else, so the root may be read-only.
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["weighbridge", "health", "--ready"]
ENTRYPOINT ["weighbridge"]
CMD ["serve"]
