package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"plugdeck/plugins/docs"
	registrybrowser "plugdeck/plugins/registry-browser"
	"plugdeck/plugins/sidecar"
	"plugdeck/sdk/client"
)

// The examples run in projects of their own, which project makes. In a real
// program, client.Client{} or client.Client{Dir: folder} is enough.

func ExampleCall_review() {
	c := projectWithARenamedFile()
	review, err := client.Call[sidecar.ScanInput, sidecar.ScanResult](context.Background(), c, "sidecar_scan", sidecar.ScanInput{})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range review.Findings {
		fmt.Printf("%s:%d: %s\n", finding.File, finding.Line, finding.Reference)
	}
	// Output: CLAUDE.md:1: src/routes.go
}

func ExampleCall_fix() {
	ctx, c := context.Background(), projectWithARenamedFile()
	review, err := client.Call[sidecar.ScanInput, sidecar.ScanResult](ctx, c, "sidecar_scan", sidecar.ScanInput{})
	if err != nil {
		log.Fatal(err)
	}
	fix, err := client.Call[sidecar.FixInput, sidecar.FixResult](ctx, c, "sidecar_fix", sidecar.FixInput{TaskID: review.Findings[0].TaskID, Apply: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fix.File, fix.Applied)
	// Output: CLAUDE.md true
}

func ExampleCall_init() {
	c := project(map[string]string{"go.mod": "module shop\n", "main.go": "package main\n"})
	made, err := client.Call[sidecar.InitInput, sidecar.InitResult](context.Background(), c, "sidecar_init", sidecar.InitInput{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(made.Created)
	// Output: [CLAUDE.md]
}

func ExampleCall_map() {
	c := project(map[string]string{"cart/cart.go": "// Package cart holds what a customer has chosen.\npackage cart\n"})
	updated, err := client.Call[sidecar.MapInput, sidecar.MapResult](context.Background(), c, "sidecar_map", sidecar.MapInput{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(updated.File, updated.Changed)
	// Output: .claude/project-map.md true
}

func ExampleCall_search() {
	c := project(map[string]string{"http.md": "# HTTP\n\n## Retries\n\nA failed request is retried three times.\n"})
	found, err := client.Call[docs.SearchInput, docs.SearchResult](context.Background(), c, "docs_search", docs.SearchInput{Query: "retry policy", Source: "project"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Results[0].Path, found.Results[0].Heading)
	// Output: project/http.md Retries
}

func ExampleCall_install() {
	ctx, c := context.Background(), project(nil)
	found, err := client.Call[registrybrowser.SearchInput, registrybrowser.SearchResult](ctx, c, "registry_search", registrybrowser.SearchInput{Query: "weather"})
	if err != nil {
		log.Fatal(err)
	}
	install := registrybrowser.InstallInput{Name: found.Servers[0].Name, Apply: true}

	// Installing needs a person's yes.
	var refusal *client.Error
	_, err = client.Call[registrybrowser.InstallInput, registrybrowser.InstallResult](ctx, c, "registry_install", install)
	fmt.Println("refused:", errors.As(err, &refusal))

	c.Yes = true
	done, err := client.Call[registrybrowser.InstallInput, registrybrowser.InstallResult](ctx, c, "registry_install", install)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(done.Key, done.Applied)
	// Output:
	// refused: true
	// weather true
}
