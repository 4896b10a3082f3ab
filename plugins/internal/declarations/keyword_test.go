package declarations

import (
	"fmt"
	"strings"
	"testing"
)

func TestLanguagesThatAreReadByKeyword(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"a.ex", "defmodule Shop.Cart do\n  def total(items), do: 0\n  defp round_up(x) do\n  # def no\n",
			"type Shop.Cart 1 true; function Shop.Cart.total 2 true; function Shop.Cart.round_up 3 false"},
		{"nested.ex", "defmodule A do\n  defmodule B do\n    def b, do: 0\n  end\n  def a, do: 0\nend\ndefmodule C do\n",
			"type A 1 true; type A.B 2 true; function A.B.b 3 true; function A.a 5 true; type C 7 true"},
		{"example.ex", "defmodule A do\n  @doc ~S\"\"\"\n  defmodule MyApp do\n  \"\"\"\n  def a, do: 0\n", "type A 1 true; function A.a 5 true"},
		{"foreign.ex", "case x do\n  data when is_binary(data) -> 1\n  type in [:a] -> fn y -> y end\n  fn item -> item end\n", ""},
		{"quoted.ex", "# Opens with \"\"\"\nx = \"'''\"\ndef a, do: 0\n", "function a 3 true"},
		{"example.lua", "--[[\nfunction no()\n]]\nlocal s = [[\nfunction no()\n]]\nlocal t = [[a]]\nfunction yes()\n", "function yes 8 true"},
		{"example.dart", "/*\nclass No {}\n*/\nvar glob = 'lib/*';\n/* One line. */\nclass Yes {}\n", "type Yes 6 true"},
		{"a.hs", "{-\ndata No\n-}\ndata Shape = Dot\n", "type Shape 4 true"},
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

func TestAModuleHasItsModuledoc(t *testing.T) {
	for doc, want := range map[string]string{
		"\"\"\"\r\n  Holds items.\r\n\r\n      Cart.new()\r\n  \"\"\"": "Holds items.\n\n    Cart.new()",
		`"Holds items."`: "Holds items.",
		"false":          "",
	} {
		if got := Extract("a.ex", []byte("defmodule Cart do\n  @moduledoc "+doc+"\nend\n"))[0].Comment; got != want {
			t.Errorf("%s gives %q", doc, got)
		}
	}
}

func FuzzKeywordsGiveNames(f *testing.F) {
	f.Add("defmodule A do\n  @moduledoc \"\"\"\n  def a")
	f.Add("pub fn a.b.()\ndef .\n")
	f.Fuzz(func(t *testing.T, source string) {
		for _, d := range Extract("a.ex", []byte(source)) {
			if d.Name == "" || d.Line < 1 {
				t.Errorf("%q gives %+v", source, d)
			}
		}
	})
}
