PROMPT ?= Say hello in five words.
export PROMPT

LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
# The race detector needs a C compiler, which a machine with only Go lacks.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
CORE := . ./fault ./registry ./limits ./route ./promptgen ./config ./providers ./internal/schema ./internal/proc
CLIS := integration/node_modules/.package-lock.json

.PHONY: help run build test test-integration lint cover fuzz

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-17s %s\n", $$1, $$2 }' Makefile

run: build ## Answer PROMPT through claude, then codex, then the offline echo
	@bin/turnout generate --provider claude,codex,echo -- "$$PROMPT"

build: ## Build bin/turnout
	@go build -o bin/ ./cmd/turnout

test: ## Run the tests that need only Go
	go test $(RACE) ./...

test-integration: $(CLIS) ## Run the real CLIs against a loopback mock (needs npm)
	cd integration && go test $(RACE) -count=1 -p 1 -timeout 30m ./...

lint: ## Check format, types and style, for Linux, macOS and Windows
	@unformatted=$$(gofmt -l $$(git ls-files --cached --others --exclude-standard '*.go')); \
		test -z "$$unformatted" || { echo "not gofmt-ed: $$unformatted"; exit 1; }
	for os in linux darwin windows; do CGO_ENABLED=0 GOOS=$$os go build ./... && CGO_ENABLED=0 GOOS=$$os go vet ./... || exit 1; done
	go mod tidy -diff
	$(LINT) run ./...
	cd integration && go vet ./... && go mod tidy -diff && $(LINT) run ./...

cover: ## Fail if a core package has under 90% test coverage
	@.ci/cover 90 $(CORE)

fuzz: ## Run each fuzz target for FUZZTIME
	@.ci/fuzz $(or $(FUZZTIME),10s)

$(CLIS): integration/package-lock.json
	cd integration && npm ci --ignore-scripts --no-audit --no-fund
