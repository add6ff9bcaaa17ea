FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -o /webhook ./cmd/webhook

FROM scratch
COPY --from=build /webhook /webhook
USER 65532:65532
ENTRYPOINT ["/webhook"]
