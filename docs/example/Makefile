# The targets that this project had before it used seatrial. The guide on migrating runs them as they are.
IMG ?= example.com/web:e2e

.PHONY: test docker-build test-e2e

test:
	go test -v -count=1 ./integration

docker-build:
	CGO_ENABLED=0 go build -o bin/web ./cmd/web
	docker build -t $(IMG) .

test-e2e: docker-build
	kind create cluster --name shop
	kind load docker-image $(IMG) --name shop
	kubectl create deployment web --image $(IMG)
	kubectl rollout status deployment/web
	kind delete cluster --name shop
