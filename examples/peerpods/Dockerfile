FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY api api
COPY cmd cmd
COPY config/webhook config/webhook
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./cmd/...

FROM scratch AS base
USER 65532:65532

FROM base AS manager
COPY --from=build /out/manager /manager
ENTRYPOINT ["/manager"]

FROM base AS placeholder
COPY --from=build /out/placeholder /placeholder
ENTRYPOINT ["/placeholder"]

FROM base AS webhook
COPY --from=build /out/webhook /webhook
ENTRYPOINT ["/webhook"]
