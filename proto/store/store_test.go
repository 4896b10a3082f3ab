package store

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"plugdeck/proto"
)

func put(key, value string) *proto.Batch {
	return &proto.Batch{Writes: []*proto.Batch_Write{{Key: []byte(key), Value: []byte(value)}}}
}

func conflict(err error) bool {
	var failure *proto.Failure
	return errors.As(err, &failure) && failure.GetKind() == proto.Failure_KIND_CONFLICT
}

func TestABucketBehavesLikeASortedMap(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	key := func(most int) (k string) {
		for range 1 + random.IntN(most) {
			k += []string{"a", "b", "\xff", "\x00"}[random.IntN(4)]
		}
		return k
	}
	s := In(t.TempDir())
	bucket, model := s.Bucket("p"), map[string]string{}
	if err := s.Bucket("pa").Apply(t.Context(), put("a", "a neighbour's")); err != nil {
		t.Fatal(err)
	}
	for range 150 {
		batch, next := &proto.Batch{}, maps.Clone(model)
		for range 1 + random.IntN(6) {
			switch k := key(3); random.IntN(12) {
			case 0:
				batch.Writes = append(batch.Writes, &proto.Batch_Write{Key: []byte(k), Prefix: true})
				maps.DeleteFunc(next, func(other, _ string) bool { return strings.HasPrefix(other, k) })
			case 1:
				batch.Writes = append(batch.Writes, &proto.Batch_Write{Key: []byte(k)})
				delete(next, k)
			default:
				next[k] = key(2)[1:] // sometimes empty
				batch.Writes = append(batch.Writes, put(k, next[k]).GetWrites()...)
			}
		}
		absent := key(3)
		batch.Conditions = []*proto.Batch_Condition{{Key: []byte(absent)}}
		_, present := model[absent]
		if err := bucket.Apply(t.Context(), batch); conflict(err) != present || err != nil && !present {
			t.Fatalf("with %q present: %t, got %v", absent, present, err)
		} else if err == nil {
			model = next
		}

		scan := &proto.Scan{Prefix: []byte(key(2)[1:]), Limit: 1 + random.Uint32N(4), Reverse: random.IntN(2) == 0}
		checkScan(t, bucket, scan, model)
	}
}

// checkScan compares all the pages of a scan with what the model holds.
func checkScan(t *testing.T, bucket Bucket, scan *proto.Scan, model map[string]string) {
	t.Helper()
	var got, want []string
	for _, k := range slices.Sorted(maps.Keys(model)) {
		if strings.HasPrefix(k, string(scan.GetPrefix())) {
			want = append(want, k+"="+model[k])
		}
	}
	if scan.GetReverse() {
		slices.Reverse(want)
	}
	for more := true; more; {
		page, err := bucket.Scan(t.Context(), scan)
		more = page.GetMore()
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range page.GetEntries() {
			got = append(got, string(entry.GetKey())+"="+string(entry.GetValue()))
			scan.After = entry.GetKey()
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%v gave %q, want %q", scan, got, want)
	}
}

func TestALeaseHasOneHolderUntilItIsGivenUpOrExpires(t *testing.T) {
	bucket := In(t.TempDir()).Bucket("p")
	take := func(holder string, ttl int64) error {
		return bucket.lease(t.Context(), &proto.Lease{Name: []byte("l"), Holder: holder, TtlMs: ttl})
	}
	const hour = 3_600_000
	if take("a", hour) != nil || !conflict(take("b", hour)) || !conflict(take("b", 0)) || take("a", 0) != nil || take("b", 1) != nil {
		t.Fatal("the lease did not pass from a to b")
	}
	time.Sleep(2 * time.Millisecond)
	if err := take("a", hour); err != nil {
		t.Errorf("after it expired: %v", err)
	}
}

func TestDamageIsReportedAndNeverTouched(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":        func([]byte) []byte { return nil },
		"truncated":    func(file []byte) []byte { return file[:5*os.Getpagesize()] },
		"another file": func(file []byte) []byte { return bytes.Repeat([]byte("text"), len(file)/4) },
		"garbage pages": func(file []byte) []byte {
			return append(file[:2*os.Getpagesize()], bytes.Repeat([]byte{0xab}, len(file))...)
		},
	} {
		s := In(t.TempDir())
		if err := s.Bucket("p").Apply(t.Context(), put("k", strings.Repeat("v", 200_000))); err != nil {
			t.Fatal(err)
		}
		file, _ := os.ReadFile(s.path)
		file = damage(file)
		if err := os.WriteFile(s.path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		// A second write shows that the first left no lock behind.
		for _, err := range []error{s.Bucket("p").Apply(t.Context(), put("a", "b")), s.Bucket("p").Apply(t.Context(), put("a", "b")), s.Check(t.Context())} {
			if err == nil || !strings.Contains(err.Error(), "is damaged") {
				t.Errorf("%s: %v", name, err)
			}
		}
		if now, _ := os.ReadFile(s.path); !bytes.Equal(now, file) {
			t.Errorf("%s: the file changed", name)
		}
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	s := In(t.TempDir())
	err := s.transact(t.Context(), true, func(tx *bolt.Tx) error { return tx.Bucket([]byte(metaBucket)).Put([]byte(formatKey), []byte("2")) })
	if err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(s.path)
	err = s.Bucket("p").Apply(t.Context(), put("k", "v"))
	if after, _ := os.ReadFile(s.path); err == nil || !strings.Contains(err.Error(), "upgrade plugdeck") || !bytes.Equal(before, after) {
		t.Errorf("got %v", err)
	}
}

func TestASuspendedHolderIsNotWaitedForForever(t *testing.T) {
	s := In(t.TempDir())
	unlock, err := s.lock(t.Context(), true)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := s.Bucket("p").Apply(ctx, put("k", "v")); err == nil || !strings.Contains(err.Error(), "held by another") {
		t.Errorf("got %v", err)
	}
}

func TestKeysAndValuesPastTheLimitsAreRefused(t *testing.T) {
	bucket := In(t.TempDir()).Bucket("p")
	for _, batch := range []*proto.Batch{put("", "v"), put(strings.Repeat("k", MaxKey+1), "v"), put("k", strings.Repeat("v", MaxValue+1))} {
		if err := bucket.Apply(t.Context(), batch); err == nil || !strings.Contains(err.Error(), " bytes") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCheckFindsEveryDamagedPageThatWouldFailAWrite(t *testing.T) {
	sound := In(t.TempDir())
	if err := sound.Bucket("p").Apply(t.Context(), put("key", strings.Repeat("v", 3000))); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(sound.path)
	for start := 0; start < len(content); start += os.Getpagesize() {
		s, damaged := In(t.TempDir()), slices.Clone(content)
		clear(damaged[start : start+os.Getpagesize()])
		if err := os.WriteFile(s.path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if s.Check(t.Context()) != nil {
			continue
		}
		if err := s.Bucket("p").Apply(t.Context(), put("other", "v")); err != nil {
			t.Errorf("with the page at %d erased, the check passed and a write failed: %v", start, err)
		}
	}
}

func TestWhatIsPurgedIsGoneFromTheFile(t *testing.T) {
	const secret = "a-value-that-must-go"
	byPrefix := &proto.Batch{Writes: []*proto.Batch_Write{{Key: []byte("k"), Prefix: true}}}
	for name, purge := range map[string]func(Bucket) error{
		"drop":   func(b Bucket) error { return b.Drop(t.Context()) },
		"prefix": func(b Bucket) error { return b.Apply(t.Context(), byPrefix) },
	} {
		s := In(t.TempDir())
		kept := strings.Repeat("kept ", 5000)
		err := s.Bucket("other").Apply(t.Context(), put("k", kept))
		for _, size := range []int{1, 3000, 10} {
			err = errors.Join(err, s.Bucket("p").Apply(t.Context(), put("k", strings.Repeat(secret, size))))
		}
		if err := errors.Join(err, purge(s.Bucket("p")), s.Check(t.Context())); err != nil {
			t.Fatal(err)
		}
		if content, _ := os.ReadFile(s.path); bytes.Contains(content, []byte(secret)) {
			t.Errorf("after the %s, the file still has the value", name)
		}
		if got, err := s.Bucket("other").Get(t.Context(), []byte("k")); err != nil || string(got.GetEntries()[0].GetValue()) != kept {
			t.Errorf("after the %s, another bucket's value is changed (%v)", name, err)
		}
	}
}
