PREFIX ?= $(HOME)/.local
ADDR ?= 127.0.0.1:0
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
COMMANDS := $(wildcard ./host/cmd/* ./plugins/*/cmd/*)
# The race detector needs a C compiler.
RACE ?= $(shell command -v "$$(go env CC)" >/dev/null && echo -race)

.PHONY: build run test lint e2e soak bench install uninstall dist clean

build:
	@mkdir -p bin
	@CGO_ENABLED=0 go build -ldflags '-s -w' -o bin/ $(COMMANDS)

run: build
	@exec bin/plugdeck serve --http $(ADDR)

# With the race detector, the tests of undo take five minutes on two cores, which is too near to the default limit.
test:
	go test $(RACE) -vet=off -timeout 30m ./...

lint: export CGO_ENABLED=0
# golangci-lint caches findings by content but with absolute paths, so a cache
# that another checkout filled gives findings that exclusions no longer match.
lint: export GOLANGCI_LINT_CACHE=$(CURDIR)/.tools/lint-cache/$(firstword $(shell pwd -P | cksum))
lint:
	@unformatted="$$(gofmt -l $$(go list -f '{{.Dir}}' -tags e2e,soak ./...))"; test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go build ./...
	go vet -tags e2e,soak ./...
	golangci-lint run

e2e:
	scripts/e2e

soak:
	go test -tags soak -count=1 -timeout 15m -v $(shell unshare -rm true 2>/dev/null && echo "-exec 'unshare -rm env SOAK_MAY_MOUNT=1'") ./host/soak

bench:
	go test -p 1 -run '^$$' -bench . -timeout 30m ./...

# A running executable cannot be overwritten, but it can be replaced.
install: build
	@mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	@for name in $(notdir $(COMMANDS)); do \
		to="$(DESTDIR)$(PREFIX)/bin/$$name"; \
		cp "bin/$$name" "$$to.new" && chmod 755 "$$to.new" && mv -f "$$to.new" "$$to" || exit 1; \
	done
	@echo "Installed in $(PREFIX)/bin. Next, in a project: plugdeck setup"

uninstall:
	cd "$(DESTDIR)$(PREFIX)/bin" && rm -f $(notdir $(COMMANDS))

dist:
	scripts/dist $(PLATFORMS)

clean:
	rm -rf bin dist
