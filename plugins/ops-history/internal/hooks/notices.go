package hooks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"plugdeck/plugins/ops-history/internal/capture"
	"plugdeck/plugins/ops-history/internal/wording"
	"plugdeck/sdk"
)

const (
	// toldPrefix begins the keys that say what a session has been told, and when.
	toldPrefix = "told"
	// toldLife is how long that is remembered.
	toldLife = 30 * 24 * time.Hour
)

// notice is something that the user has to hear, once in a session for each kind.
type notice struct {
	kind, text string
}

func failed(err error) notice {
	if err == nil {
		return notice{}
	}
	return notice{"failure", fmt.Sprintf("ops-history could not capture, so some changes cannot be undone. Run `plugdeck doctor`. %v", err)}
}

// notices returns what the user has to hear of an outcome. late says that the hook ran out of time.
func notices(got outcome, limits capture.Limits, late bool) []notice {
	all := []notice{failed(got.err)}
	if late {
		all[0] = notice{"late", "ops-history missed its deadline, so this operation may not be undoable. " +
			"It is catching up in the background. If this goes on, raise hook_timeout."}
	}
	if got.Unfinished {
		all = append(all, notice{"unfinished", "ops-history has not finished its snapshot of this project. " +
			"Until it has, in the background, it cannot restore every file that a command changes."})
	}
	for _, root := range got.TooLarge {
		all = append(all, notice{"too large " + root, fmt.Sprintf("ops-history is not capturing commands in %s, which has more than %d files. "+
			"It keeps only the paths that a command names. Have git ignore what is generated, or raise max_files.", root, limits.Files)})
	}
	if got.NoProject {
		const text = "This session is in your home folder, where ops-history keeps only edits and the paths that a command names."
		all = append(all, notice{"no project", text})
	}
	return all
}

// tell returns the notices that the session has not had yet.
func tell(ctx context.Context, call *sdk.Call, session string, all ...notice) sdk.HookResult {
	var texts []string
	for _, n := range all {
		if n.kind == "" {
			continue
		}
		call.Log.Info(n.text)
		key := toldPrefix + "/" + session + "/" + n.kind
		if told, _ := call.Bucket.Get(ctx, key); told != nil {
			continue
		}
		// If the store fails too, the user is told again, which is better than never.
		err := call.Bucket.Apply(ctx, new(sdk.Batch).If(key, nil).Put(key, []byte(time.Now().Format(time.RFC3339))))
		if !errors.Is(err, sdk.ErrConflict) {
			texts = append(texts, n.text)
		}
	}
	return sdk.HookResult{Notice: strings.Join(texts, "\n")}
}

// ForgetNotices drops what old sessions were told.
func ForgetNotices(ctx context.Context, call *sdk.Call) error {
	for entry, err := range call.Bucket.All(ctx, sdk.Range{Prefix: toldPrefix}) {
		if told, _ := time.Parse(time.RFC3339, string(entry.Value)); err == nil && time.Since(told) > toldLife {
			err = call.Bucket.Delete(ctx, entry.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// question says why the user is asked to allow a command.
func question(unkept []capture.Unkept, root string) string {
	const most = 5
	var lines []string
	for _, u := range unkept {
		lines = append(lines, fmt.Sprintf("%s (%s)", wording.Relative(root, u.Path), u.Reason))
	}
	start := "plugdeck could not undo this command. It would destroy "
	if unkept[0].Guessed {
		start = "This command works out its paths as it runs, and plugdeck could not undo it if it destroyed "
	}
	return start + strings.Join(wording.AtMost(lines, most), "; ") + "."
}
