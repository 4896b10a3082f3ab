PREFIX ?= $(HOME)/.local
COMMANDS := ./host/cmd/... ./plugins/...

.PHONY: build
build:
	@mkdir -p bin
	CGO_ENABLED=0 go build -ldflags '-s -w' -o bin/ $(wildcard ./host/cmd/* ./plugins/*/cmd/*)
