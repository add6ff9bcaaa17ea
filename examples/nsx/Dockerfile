FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY api api
COPY cmd cmd
COPY internal internal
# Or "simulator".
ARG COMMAND=operator
RUN CGO_ENABLED=0 go build -trimpath -o /command "./cmd/$COMMAND"

FROM scratch
COPY --from=build /command /command
USER 65532:65532
ENTRYPOINT ["/command"]
