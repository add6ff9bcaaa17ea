# One set of flags everywhere: a change to any of them recompiles Kubernetes.
export CGO_ENABLED := 0
# Property tests draw the same cases on every run. Set another seed to explore.
export RAPID_SEED ?= 1
LDFLAGS := -s -w
TEST := go test -ldflags='$(LDFLAGS)' -vet=off -count=1 -timeout=30m

# Packages that need neither Kubernetes' client nor its server, so that -race is cheap.
LIGHT := ./internal/event/... ./internal/process/... ./internal/report/... ./internal/secret/...

.PHONY: build demo test test-all lint clean conformance

build:
	@test -e bin/seatrial || echo "The first build compiles Kubernetes and takes minutes (10 to 20 on 2 cores). Later ones take seconds." >&2
	go build -ldflags='$(LDFLAGS)' -o bin/seatrial ./cmd/seatrial

demo: build
	bin/seatrial test examples/peerpods

test: build
	SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' $(TEST) ./...
	cd examples/peerpods && $(TEST) ./...

# What needs more than Go and make: a C compiler, and root to switch users.
test-all: build
	CGO_ENABLED=1 $(TEST) -race $(LIGHT)
	SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' $(TEST) -tags=machine -v -run '^TestMachine' ./test/e2e

lint:
	golangci-lint run ./...
	cd examples/peerpods && golangci-lint run --config ../../.golangci.yml ./...
	shellcheck .ci/run test/conformance/*.sh

clean:
	rm -rf bin

# Outside CI: see docs/fidelity.md.
conformance: build
	test/conformance/run.sh
