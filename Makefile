GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build run test lint

build: ## Build bin/idemspec
	go build -o bin/idemspec ./cmd/idemspec

run: build ## Check the bundled APIs on the mock
	bin/idemspec check --mock

test: ## Run the tests; needs only Go
	go test ./...

lint: ## Vet and lint
	go vet ./...
	$(GOLANGCI_LINT) run
