package plugin

import (
	"fmt"
	"testing"
	"time"

	"plugdeck/plugins/registry-browser/registrytest"
)

var benchQueries = []string{"github", "data", "search the web for data", "postgres database query", "word250 word900", "word15000"}

// BenchmarkSearch fails if ten times the records take over five times as long.
func BenchmarkSearch(b *testing.B) {
	var times []time.Duration
	for _, n := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := synced(b, registrytest.Crowd(n)...)
			for b.Loop() {
				for _, query := range benchQueries {
					w.search(query)
				}
			}
			each := b.Elapsed() / time.Duration(b.N*len(benchQueries))
			b.ReportMetric(each.Seconds()*1000, "ms/search")
			times = append(times, each)
		})
	}
	if len(times) == 2 && times[1] > 5*times[0] {
		b.Errorf("a search takes %s over 50,000 records and %s over 5,000", times[1], times[0])
	}
}
