package repo

import "testing"

func TestWhatCountsAsATest(t *testing.T) {
	for name, want := range map[string]bool{
		"examples/hello/main.go":                       true,
		"src/test/java/com/example/shop/CartTest.java": true,
		"src/main/java/com/example/shop/Cart.java":     false,
		"src/contest/main.go":                          false,
	} {
		if IsTest(name) != want {
			t.Errorf("IsTest(%q) is %v", name, !want)
		}
	}
}
