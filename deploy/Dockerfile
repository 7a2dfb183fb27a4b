# One image for the server and the workers. From the root of a checkout:
#
#   docker build -f deploy/Dockerfile -t lanewise .
FROM debian:12 AS build
COPY . /src
RUN /src/dev package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build,target=/build \
    apt-get update && \
    apt-get install -y --no-install-recommends ca-certificates /build/lanewise_*.deb && \
    rm -rf /var/lib/apt/lists/* && \
    useradd --uid 10001 --create-home --home-dir /var/lib/lanewise lanewise
USER 10001
ENV HOME=/var/lib/lanewise
WORKDIR /var/lib/lanewise
VOLUME /var/lib/lanewise
EXPOSE 7450 7451
ENTRYPOINT ["lanewise"]
