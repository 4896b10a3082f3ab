package reference

import (
	"bytes"
	"go/ast"
	"path"
	"slices"
	"strings"

	"plugdeck/plugins/internal/declarations"
)

// publicDeclarations returns what the users of a package can reach of a file. That includes the members
// of a private type which a public one embeds or extends: they are given as the public type's.
func publicDeclarations(file string, content []byte) []declarations.Declaration {
	isGo := path.Ext(file) == ".go"
	if isGo && (bytes.HasPrefix(content, []byte("package main\n")) || bytes.Contains(content, []byte("\npackage main\n"))) {
		return nil
	}
	all := declarations.Extract(file, content)
	var exposedBy map[string]string
	isPublicName := ast.IsExported
	switch path.Ext(file) {
	case ".go":
		exposedBy = embeddedTypes(all)
	case ".py", ".pyi":
		exposedBy = privateBases(all)
		isPublicName = func(name string) bool { return name[0] != '_' }
	}
	for i, d := range all {
		if outer := exposedBy[d.Owner]; outer != "" && isPublicName(d.Name) {
			all[i].Owner, all[i].Public = outer, true
		}
	}
	return slices.DeleteFunc(all, func(d declarations.Declaration) bool { return !d.Public })
}

// embeddedTypes gives, for each unexported Go type, an exported one that embeds it.
func embeddedTypes(all []declarations.Declaration) map[string]string {
	outer := map[string]string{}
	for _, d := range slices.Backward(all) {
		isEmbedded := d.Kind == declarations.Field && strings.TrimPrefix(d.Signature, "*") == d.Name
		if isEmbedded && ast.IsExported(d.Owner) && !ast.IsExported(d.Name) {
			outer[d.Name] = d.Owner
		}
	}
	return outer
}

// privateBases gives, for each Python class with a leading underscore, a public one that extends it.
func privateBases(all []declarations.Declaration) map[string]string {
	subclass := map[string]string{}
	for _, d := range slices.Backward(all) {
		if d.Kind != declarations.Type || !d.Public {
			continue
		}
		for base := range strings.FieldsFuncSeq(d.Signature, func(r rune) bool { return strings.ContainsRune("()[], ", r) }) {
			if base[0] == '_' {
				subclass[base] = d.FullName()
			}
		}
	}
	return subclass
}
