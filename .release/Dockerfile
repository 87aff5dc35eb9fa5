# From the top folder: docker build --file .release/Dockerfile --tag restmcp .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/restmcp ./cmd/restmcp && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/restmcp /usr/bin/restmcp
# The config goes in /data, so that the default store beside it can be written.
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/data /tmp
USER 65532:65532
WORKDIR /data
EXPOSE 8400
ENTRYPOINT ["/usr/bin/restmcp"]
CMD ["serve", "--listen", ":8400"]
