# One set of flags everywhere: a change to any of them recompiles Kubernetes.
export CGO_ENABLED := 0
# Property tests draw the same cases on every run. Set another seed to explore.
export RAPID_SEED ?= 1
LDFLAGS := -s -w
GO_TEST := go test -ldflags='$(LDFLAGS)' -vet=off
TEST := $(GO_TEST) -count=1 -timeout=30m
# The tag leaves out the test files that need a cluster or are slow.
QUICK := -tags=quick ./internal/...

# The commit that counts as released. Its environments must keep working.
RELEASE := 6afdfd5
RELEASE_BINARY := $(CURDIR)/bin/peers/seatrial-$(RELEASE)

# Packages that need neither Kubernetes' client nor its server, so that -race is cheap.
LIGHT := ./internal/api/event/... ./internal/sys/process/... ./internal/report/... ./internal/secret/...

# Modules beside the root one that have Go code of their own.
MODULES := examples/peerpods examples/nsx sdk/go

# The differential suite runs the Chainsaw that go.mod names.
CHAINSAW_VERSION := $(shell awk '$$1 == "github.com/kyverno/chainsaw" {print $$2}' go.mod)
CHAINSAW_DIR := $(CURDIR)/bin/peers
export SEATRIAL_SHARED ?= $(CURDIR)/../shared
FUZZTIME ?= 30s
RACING_TESTS ?= 1000
KILLS ?= 300
RUNS ?= 50
JOBS ?= 2
EXAMPLES ?= peerpods nsx ray
KUBERNETES ?= 1.34,1.35,1.36,1.37

# What `make dist` builds, and where. Each further platform compiles Kubernetes once more.
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION = $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
DIST = dist

.PHONY: build bench demo dist docs test test-quick test-race test-race-e2e test-all test-long test-memory test-dockerfiles test-versions test-explore lint fuzz racing kills runs clean conformance conformance-policies test-stock

build:
	@test -e bin/seatrial || echo "The first build compiles Kubernetes and takes minutes (10 to 20 on 2 cores). Later ones take seconds." >&2
	go build -ldflags='$(LDFLAGS)' -o bin/seatrial ./cmd/seatrial

demo: build
	bin/seatrial test examples/peerpods

# The version is the one flag more than `build` has. Only the linker sees it, so the cache is shared.
dist:
	@mkdir -p '$(DIST)'
	set -e; version='$(subst /,-,$(VERSION))'; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=seatrial_$${version}_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch go build -o "$$stage/$$name/seatrial" \
			-ldflags="$(LDFLAGS) -X github.com/seatrial/seatrial/internal/version.release=$$version" ./cmd/seatrial; \
		cp LICENSE README.md "$$stage/$$name"; \
		chmod -R go=u-w "$$stage/$$name"; \
		tar -C "$$stage" -czf "$$stage/$$name.tar.gz" "$$name"; \
		mv "$$stage/$$name.tar.gz" '$(DIST)'; \
	done; \
	cd '$(DIST)'; $$(command -v sha256sum || echo shasum -a 256) "seatrial_$${version}_"*.tar.gz >checksums.txt

# The schema, and the tables of keys, commands and flags. `make test` fails when they are stale.
docs:
	$(TEST) -run Generated ./test/reference -update

# Go's test cache skips the packages that an edit does not reach.
test-quick:
	$(GO_TEST) $(QUICK)

test-race:
	CGO_ENABLED=1 $(GO_TEST) -race $(QUICK)

# Outside CI, since it compiles Kubernetes again and runs several times slower. See CONTRIBUTING.md.
test-race-e2e:
	test/e2e/race.sh '$(RUN)'

# Outside CI, since the machine is emulated. See CONTRIBUTING.md.
test-stock: build
	test/stock/run.sh '$(RUN)'

test: build
	SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' $(TEST) ./...
	for module in $(MODULES); do (cd $$module && SEATRIAL='$(CURDIR)/bin/seatrial' $(TEST) ./...) || exit; done

# What needs more than Go and make: a C compiler, git, root to switch users, pytest, micromamba, Chromium, Chainsaw, Helm 3,
# kubectl, Delve, Docker, docker-registry, sshd and containerd.
test-all: build $(RELEASE_BINARY)
	GOBIN='$(CHAINSAW_DIR)' go install github.com/kyverno/chainsaw@$(CHAINSAW_VERSION)
	CGO_ENABLED=1 $(TEST) -race $(LIGHT)
	SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' SEATRIAL_TEST_CHAINSAW='$(CHAINSAW_DIR)/chainsaw' SEATRIAL_TEST_RELEASE='$(RELEASE_BINARY)' \
		$(TEST) -timeout=70m -tags=machine -run '^TestMachine' ./test/e2e ./internal/image

# Outside CI: larger forms of what `make test-all` runs, with the same needs.
test-long: build
	cd test/e2e && SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' $(TEST) -timeout=0 -tags=machine -run '^TestLong$(RUN)'

$(RELEASE_BINARY):
	set -e; source=$$(mktemp -d); trap 'rm -rf "$$source"' EXIT; \
	git archive --output="$$source/source.tar" $(RELEASE); tar -C "$$source" -xf "$$source/source.tar"; \
	go build -C "$$source" -ldflags='$(LDFLAGS)' -o '$@' ./cmd/seatrial

# gocritic reads .ci/rules.go against a module that only the root requires.
lint:
	golangci-lint run ./...
	for module in $(MODULES) docs/example test/flawed; do (cd $$module && golangci-lint run --disable gocritic --config ../../.golangci.yml ./...) || exit; done
	shellcheck .ci/run test/bench/run.sh test/e2e/race.sh test/conformance/*.sh test/stock/*.sh test/e2e/testdata/*.sh test/e2e/testdata/covered/*.sh test/e2e/testdata/bases/*.sh examples/nsx/tests/*.sh
	cd examples/ray && shellcheck scripts/*.sh
	actionlint examples/github-workflow.yaml
	ruff check
	ruff format --check
	mypy

# Against envtest, kind and Chainsaw: see docs/internals/performance.md. BENCH='-only start -runs 9' picks a part.
bench: build
	GOBIN='$(CHAINSAW_DIR)' go install github.com/kyverno/chainsaw@$(CHAINSAW_VERSION)
	test/bench/run.sh $(BENCH)

# Outside CI: see docs/internals/performance.md.
test-memory: build
	go build -o bin/peers/bench ./test/bench
	bin/peers/bench -seatrial '$(CURDIR)/bin/seatrial' -memory -runs 1 -only '$(RUN)'

# Outside CI: the examples on every version of Kubernetes. A failure does not keep the later ones from running.
test-versions: build
	status=0; for example in $(EXAMPLES); do \
		SEATRIAL_PYTHON_SDK='$(CURDIR)/sdk/python' bin/seatrial test "examples/$$example" --kubernetes '$(KUBERNETES)' || status=1; \
	done; exit $$status

# Outside CI: each defect of test/flawed, and then the sound operators. It needs an idle machine. See docs/internals/explore.md.
test-explore: build
	cd test/e2e && SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' $(TEST) -timeout=0 -tags=machine -v -run '^TestExplore$$/$(RUN)'

# Generated tests whose writes race their assertions, through seatrial and Chainsaw. CI runs the first few dozen.
racing: build
	GOBIN='$(CHAINSAW_DIR)' go install github.com/kyverno/chainsaw@$(CHAINSAW_VERSION)
	SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' SEATRIAL_TEST_CHAINSAW='$(CHAINSAW_DIR)/chainsaw' RACING_TESTS='$(RACING_TESTS)' \
		$(TEST) -timeout=0 -tags=machine -v -run '^TestManyRacingTests$$' ./test/e2e

# Kills at seeded moments, after each of which nothing may be left.
kills: build
	cd test/e2e && SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' KILLS='$(KILLS)' $(TEST) -timeout=0 -tags=machine -run '^TestManyKills$$'

# Each Go example again and again, half of the time on an overloaded machine.
runs: build
	cd test/e2e && SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' RUNS='$(RUNS)' JOBS='$(JOBS)' \
		$(TEST) -timeout=0 -tags=machine -run '^TestManyRuns$$'

# Both Go examples from their Dockerfiles, as an ordinary user with no engine. Outside CI, since Go's cache starts empty.
test-dockerfiles: build
	cd test/e2e && SEATRIAL_TEST_BINARY='$(CURDIR)/bin/seatrial' \
		$(TEST) -timeout=0 -tags=machine -run '^TestGoExamplesFromTheirDockerfiles$$'

# `make test` runs only the seeds.
fuzz:
	for package in project/input project/config suite/chainsaw/spec suite/command; do \
		go test -vet=off -run='^$$' -fuzz=. -fuzztime=$(FUZZTIME) ./internal/$$package || exit; \
	done

clean:
	rm -rf bin dist

# Outside CI: see docs/reference/fidelity.md.
conformance: build
	test/conformance/run.sh

# Kubernetes' tests of NetworkPolicy for TCP and UDP, which are not among its conformance tests.
conformance-policies: build
	LABELS='Feature:NetworkPolicy && !Feature:SCTPConnectivity' test/conformance/run.sh
