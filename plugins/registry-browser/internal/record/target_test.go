package record

import "testing"

func TestAnImageOnAnotherHostIsAnotherImage(t *testing.T) {
	id := func(name string) string { return Target{Kind: "oci", Name: name}.ID() }
	if id("one.example/acme/db") == id("two.example/acme/db") || id("one.example/acme/db") == id("acme/db") {
		t.Error("images on two hosts count as one")
	}
	if id("library/db") != id("DB") {
		t.Error("two spellings of one image differ")
	}
}
