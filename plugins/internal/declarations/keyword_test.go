package declarations

import (
	"fmt"
	"strings"
	"testing"
)

func TestLanguagesThatAreReadByKeyword(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"a.ex", "defmodule Shop.Cart do\n  def total(items), do: 0\n  defp round_up(x) do\n  # def no\n",
			"type Shop.Cart 1 true; function total 2 true; function round_up 3 false"},
		{"a.lua", "local function trim(s)\nfunction M.setup(o)\n", "function trim 1 false; function M.setup 2 true"},
		{"a.dart", "abstract class Store<T> {\n  final classes = 1;\n", "type Store 1 true"},
		{"a.scala", "final case class Point(x: Int)\n", "type Point 1 true"},
	} {
		var got []string
		for _, d := range Extract(c.name, []byte(c.source)) {
			got = append(got, fmt.Sprint(d.Kind, " ", d.FullName(), " ", d.Line, " ", d.Public))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s gives %q", c.name, got)
		}
	}
}

func FuzzKeywordsGiveNames(f *testing.F) {
	f.Add("pub fn a.b.()\ndef .\n")
	f.Fuzz(func(t *testing.T, source string) {
		for _, d := range Extract("a.ex", []byte(source)) {
			if d.Name == "" || d.Line < 1 {
				t.Errorf("%q gives %+v", source, d)
			}
		}
	})
}
