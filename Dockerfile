FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/idemspec/idemspec/internal/cli.version=$VERSION" -o /idemspec ./cmd/idemspec

# Alpine has the CA certificates, and the shell that --token-cmd and --restart-cmd need.
FROM alpine:3.22
RUN adduser -D -u 65532 idemspec && install -d -o idemspec /data
COPY --from=build /idemspec /usr/local/bin/idemspec
USER 65532
WORKDIR /data
EXPOSE 4010
ENTRYPOINT ["idemspec"]
CMD ["mock", "--host", "0.0.0.0"]
