# From the repository's root: docker build -f examples/scheduled/Dockerfile -t example.com/simjoin/dedup:1 .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o /dedup ./cmd/dedup

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /dedup /dedup
USER 65532
ENTRYPOINT ["/dedup"]
