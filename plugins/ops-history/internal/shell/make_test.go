package shell

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// namedByMake returns the targets of a command in a folder with a Makefile. One that is not destroyed is marked with ~.
func namedByMake(t *testing.T, dir, text, script string) string {
	if err := os.WriteFile(dir+"/Makefile", []byte(text+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, target := range Resolve(t.Context(), script, dir, nil).Targets {
		mark := map[bool]string{false: "~"}[target.Effect == Destroyed]
		names = append(names, mark+strings.TrimPrefix(target.Path, dir+"/"))
	}
	return strings.Join(names, " ")
}

func TestWhatARecipeNames(t *testing.T) {
	dir := newFolder(t)
	const variables = "DIR := src # code\nGO = $(wildcard $(DIR)/*.go)\nGO += a.txt\nTWICE = src\nTWICE = data\nLOOP = $(LOOP)\nOUT ?= dist\n" +
		"define wipe\n@rm -r src/$(1)\nendef\n"
	for recipe, want := range map[string]string{
		"rm $(wildcard data/* *.tsx)":           "[id].tsx data/rows",
		"@$(RM) ${GO}":                          "a.txt src/x.go",
		"rm $(shell find $(DIR) -name '*.tmp')": "src/deep/y.tmp",
		"for f in data/*; do rm $$f; done":      "data/rows",
		"rm $$(ls *.tsx)":                       "[id].tsx",
		"rm -r $(OUT)":                          "given",
		"rm -r $(TWICE)":                        "data src",
		`rm -r "$(CURDIR)/data" $@`:             "data tidy",
		"rm $(GO:.go=.o) $(patsubst %,%.o,b)":   "a.txt b.o src/*.o",
		"rm $(subst .c,.o,$(wildcard src/*.c))": "src/*.o",
		"rm $(addprefix data/,rows more)":       "data/more data/rows",
		"rm $(addsuffix /x.go,$(DIR))":          "src/x.go",
		"rm $(filter %.go,$(wildcard src/x*))":  "src/x.go",

		// A part that is not known stands for whatever fits.
		"rm -r src/$(UNSET)/*":                        "src/deep src/x.go",
		"rm -r data/$(LOOP)":                          "data/rows",
		"rm $(patsubst %.go,%.tmp,$(shell cat list))": "src/deep/y.tmp",
		"rm $(subst .c,.o,$(shell cat list))":         "",
		"rm $(addprefix data/,$(UNSET))":              "data/rows",
		"$(foreach d,a b,rm data/$(d);)":              "data/rows",
		"$(call wipe,deep)":                           "src/deep",
	} {
		if got := namedByMake(t, dir, variables+"tidy:\n\t"+recipe, "make OUT=given tidy"); got != want {
			t.Errorf("%s names %q, and not %q", recipe, got, want)
		}
	}
}

func TestWhichRecipesMakeRuns(t *testing.T) {
	dir := newFolder(t)
	included := []byte("D = data\ninclude conf.mk\nother:\n\trm a.txt\n")
	inner := []byte("clean:\n\trm -r deep\n")
	if err := errors.Join(os.WriteFile(dir+"/conf.mk", included, 0o600), os.WriteFile(dir+"/src/makefile", inner, 0o600)); err != nil {
		t.Fatal(err)
	}
	const plain = "D ?= dist\nclean:\n\trm -r $(D)"
	for _, c := range []struct{ text, script, want string }{
		{plain, "make -j clean", "dist"},
		{plain, "make -j $(nproc)", "dist"},
		{plain, "make -n clean", ""},
		{plain, "D=data make clean", "data dist"},
		{plain, "make -C src clean", "src/deep"},
		{plain, "make -f conf.mk other", "a.txt"},
		{"clean:\n\t$(MAKE) wipe\nwipe:\n\trm -r $(D)", "make D=data", "data"},
		{"clean:\n\t$(MAKE) -C src $@; $(MAKE) clean", "make", "src/deep"},
		{"-include conf.mk gone.mk\nclean:\n\trm -r $(D)", "make clean", "data"},
		{"clean: ; X=1 rm -r data # all of it", "make clean", "data"},
		{"STEPS = one\nclean:: $(STEPS)\none: D = data\none:\n\trm -r $(D)", "make clean", "data"},
		{"D = dist\nD := $(D) data\nclean:\n\trm -r $(D)", "make", "data dist"},
		{"clean-%:\n\trm -r $*", "make clean-data", "data"},
		{"include *.mk", "make other", "a.txt"},
		{".DEFAULT_GOAL := fresh\nhelp:\n\techo\nfresh:\n\trm -r data", "make", "data"},
		{".PHONY: src\nclean: src\nsrc:\n\t$(MAKE) -C $@ $(MAKECMDGOALS)", "make clean", "src/deep"},
		{"DIRS = src data\nclean: $(DIRS:%=clean-%)\nclean-%:\n\trm -r $*", "make", "data src"},
		{"wipe:\n\trm -r data\nreset-%: wipe\n\techo $*", "make reset-dev", "data"},
		{"%: %.in\n\tcp $< $@", "make site", "site"},
		{".ONESHELL:\nclean:\n\tcd data\n\trm rows", "make", "data/rows"},
		{"all: data/rows\ndata/rows:\n\tfetch > $@", "make", "~data/rows"},
		{"all: data/rows\ndata/rows:\n\tfetch > $@", "make -B", "data/rows"},
		{".PHONY: data\ndata:\n\trm -r $@", "make", "data"},
	} {
		if got := namedByMake(t, dir, c.text, c.script); got != c.want {
			t.Errorf("%s of %q names %q, and not %q", c.script, c.text, got, c.want)
		}
	}
}

func FuzzMakefile(f *testing.F) {
	f.Add(".PHONY: all\nall clean: a \\\n b # c\n\t@rm -r d\nV = x:y\n\n\tstray\n")
	f.Add(fmt.Sprintf("A = %s\nall:\n\trm $(wildcard ${A}) $$x\n", strings.Repeat("$(A)", 100)))
	f.Add("define a\n$(call call a)\nendef\ninclude self\n%.o: ; $(A:b=%) $(foreach a)\n")
	f.Fuzz(func(t *testing.T, text string) {
		m := newMakefile(func(string) string { return text })
		m.read(text)
		if m.first != "" && (m.rules[m.first] == nil || m.first[0] == '.') {
			t.Errorf("%q has the default target %q", text, m.first)
		}
		if expanded := m.expand(text, 0); len(expanded) > 2*len(text)+2*maxExpansion {
			t.Errorf("%q expands to %d bytes", text, len(expanded))
		}
	})
}
