# Any image with Go, a shell and CA certificates will do.
ARG BUILDER=docker.io/library/golang:1.26

FROM --platform=$BUILDPLATFORM $BUILDER AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -o /out/jetstream-exporter \
      -ldflags "-s -w ${VERSION:+-X github.com/prometheus/common/version.Version=$VERSION}" ./cmd/exporter \
    && mkdir -p /out/lib/jetstream-exporter

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/jetstream-exporter /bin/
COPY --from=build --chown=65532:65532 /out/lib /var/lib
COPY LICENSE /
USER 65532:65532
# --state.dir is relative by default, so state lands in the volume whatever the arguments.
WORKDIR /var/lib/jetstream-exporter
VOLUME /var/lib/jetstream-exporter
EXPOSE 7778
ENTRYPOINT ["/bin/jetstream-exporter"]
