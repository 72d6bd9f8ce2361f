GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
# Heavy test dependencies live in modules of their own.
MODULES := $(dir $(shell find . -name go.mod -not -path '*/node_modules/*'))
TEST_TAGS := interop,accuracy
VERSION ?= $(shell git describe --tags --always --dirty)

.PHONY: help build run demo test race lint docs verdict interop e2e jslint clients accuracy corpus soak bench dist

help: ## List the targets
	@grep -E '^[a-z0-9]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 11

build: ## Build bin/idemspec
	go build -o bin/idemspec ./cmd/idemspec

run: build ## Check the bundled APIs on the mock
	bin/idemspec check --mock

test: ## Run the tests; needs only Go
	@# The tests mostly wait, so many packages run at once. Races of a millisecond get the machine to themselves.
	go test -p 6 $$(go list ./... | grep -v /test/verdict)
	go test ./test/verdict/...
	@test -n "$$IDEMSPEC_TEST_POSTGRES" || echo "SKIPPED: the PostgreSQL tests need a server. Run: scripts/with-postgres make test"

race: ## Run the tests under the race detector; needs a C compiler
	go test -race -p 1 -timeout 30m $$(go list ./... | grep -v /test/verdict)
	go test -race ./test/verdict -ginkgo.focus 'without a fault'

lint: ## Vet and lint every module
	set -e; for module in $(MODULES); do \
		(cd $$module && go vet -tags $(TEST_TAGS) ./... && $(GOLANGCI_LINT) run --build-tags $(TEST_TAGS) --config $(CURDIR)/.golangci.yml); \
	done

docs: ## Write the generated pages and schemas again
	go test ./spec ./schemas ./test/verdict -update

verdict: ## Run the whole suite against every seeded fault and every correct server
	go test -count=1 -timeout 30m ./test/verdict -whole

interop: ## Check other servers and Stripe's client; needs npm, nginx and PostgreSQL
	scripts/with-postgres go test -count=1 -tags interop ./test/interop
	cd test/stripe && go test -count=1 ./...

demo: build ## Check a service that calls a provider, and then a faulty copy; needs PostgreSQL
	IDEMSPEC=$(CURDIR)/bin/idemspec scripts/with-postgres examples/provider/demo.sh

e2e: ## Test the mock and its dashboard in Chromium
	cd test/e2e && go test -count=1 .

test/npm/node_modules: test/npm/package-lock.json
	cd test/npm && npm ci --ignore-scripts && touch node_modules

jslint: test/npm/node_modules ## Lint and type-check the dashboard, the npm package and the checkout example; needs Node 20
	test/npm/node_modules/.bin/biome ci --error-on-warnings
	test/npm/node_modules/.bin/tsc -p test/npm
	test/npm/node_modules/.bin/tsc -p test/npm/tsconfig.dashboard.json

clients: test/npm/node_modules ## Test the npm packages with real clients, Chromium and Firefox; REPEAT=20 for flakes
	scripts/test-npm

accuracy: ## Measure how often the suite misses a race or raises a false alarm
	go test -count=1 -timeout 60m -v -tags accuracy ./test/verdict -run TestAccuracy

corpus: build ## Mock and check each OpenAPI document in DOCS=folder
	go run ./tools/corpus -idemspec bin/idemspec $(DOCS)

soak: build ## Kill the mock 100 times under retries, on SQLite and on PostgreSQL
	scripts/with-postgres go run ./tools/soak -binary bin/idemspec

bench: ## Measure the mock beside net/http and other mocks; needs Linux, wrk, npm, Java and PostgreSQL
	scripts/with-postgres go run ./tools/bench $(ARGS)

dist: ## Build release archives, npm packages and their checksums into dist/
	rm -f dist/idemspec-*.tgz
	go run ./tools/dist -version "$(VERSION)"
