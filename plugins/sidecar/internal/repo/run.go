package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"plugdeck/internal/gitcmd"
)

// gitTimeout bounds one git command. What it printed by then is used.
const gitTimeout = 20 * time.Second

// Git asks the git executable about the project. Outside a repository, or where
// a shallow or partial clone lacks an object, an answer is empty or cut short.
// So it is when git fails, and then [Git.Err] says why.
type Git struct {
	runner  gitcmd.Runner
	present bool

	mu      sync.Mutex
	answers map[string]func() (string, error)
	failure error

	// These serve the reading of contents and of renames, which is for one goroutine.
	knownMoves map[string][]move
	contents   objectReader
	buffer     []byte
	last       blob
}

var errNoRepository = errors.New("the project is not a git repository")

// OpenGit prepares to ask about the project at root. It starts no process. Close it after use.
func OpenGit(root string) *Git {
	_, err := os.Lstat(filepath.Join(root, ".git"))
	g := &Git{
		// The user's settings must not change what log prints.
		runner:  gitcmd.Runner{Dir: root, Config: []string{"log.follow=false", "log.showRoot=true"}},
		present: err == nil, answers: map[string]func() (string, error){}, knownMoves: map[string][]move{},
	}
	g.contents = objectReader{git: g, option: "--batch"}
	return g
}

// Close ends the git process that reads contents, if there is one.
func (g *Git) Close() { g.contents.stop() }

// Err returns the first failure of git so far, or nil. After one, an empty answer proves nothing.
func (g *Git) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failure
}

// ask runs git once for each question. The caller judges the error.
func (g *Git) ask(ctx context.Context, args ...string) (string, error) {
	key := strings.Join(args, "\x00")
	g.mu.Lock()
	answer := g.answers[key]
	if answer == nil {
		answer = sync.OnceValues(func() (string, error) {
			output, err := g.output(ctx, args...)
			return string(output), err
		})
		g.answers[key] = answer
	}
	g.mu.Unlock()
	return answer()
}

// run is [Git.ask] for a question that a whole repository can always answer.
func (g *Git) run(ctx context.Context, args ...string) (output string, complete bool) {
	output, err := g.ask(ctx, args...)
	g.note(ctx, err)
	return output, err == nil
}

func (g *Git) output(ctx context.Context, args ...string) ([]byte, error) {
	if !g.present {
		return nil, errNoRepository
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	return g.runner.Output(ctx, args...)
}

// note keeps an error as a failure, unless the repository was never meant to have the answer.
func (g *Git) note(ctx context.Context, err error) {
	if err == nil || !g.present {
		return
	}
	refused := gitcmd.Status(err) > 0 || errors.Is(err, errMissingObject)
	if refused && (g.unborn(ctx) || g.partial(ctx)) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failure == nil {
		g.failure = err
	}
}

// unborn reports whether the branch is sound, and has no commit yet.
func (g *Git) unborn(ctx context.Context) bool {
	if _, err := g.ask(ctx, "rev-parse", "-q", "--verify", "HEAD"); gitcmd.Status(err) != 1 {
		return false
	}
	_, err := g.ask(ctx, "symbolic-ref", "-q", "HEAD")
	return err == nil
}

// partial reports whether the clone leaves objects on its server.
func (g *Git) partial(ctx context.Context) bool {
	_, err := g.ask(ctx, "config", "--get-regexp", `^(extensions\.partialclone|remote\..*\.promisor)$`)
	return err == nil
}
