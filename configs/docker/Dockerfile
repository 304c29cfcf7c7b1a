# From the top of the repository:
#   docker build -f configs/docker/Dockerfile -t baton .
# Agents' commands run in this image, so give BASE a Debian or Ubuntu image with their tools.
ARG BASE=debian:bookworm-slim

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X example.com/baton.version=$VERSION" -o /out/ ./cmd/...

FROM $BASE
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 10001 --user-group baton \
 && install -d -o baton -g baton /data /work
COPY --from=build /out/ /usr/local/bin/
USER 10001:10001
WORKDIR /work
CMD ["baton", "--help"]
