package project

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"plugdeck/internal/gitcmd"
	"plugdeck/internal/paths"
)

// settingsLifetime is how long git's answer is used while no file that it came from changes.
// It bounds the one case that those files do not show: an included file that was missing or empty.
const settingsLifetime = time.Minute

// ignoreSettings is what git's configuration says about ignoring.
type ignoreSettings struct {
	// excludesFile is core.excludesFile, or git's default for it.
	excludesFile string
	// ignoreCase is core.ignorecase.
	ignoreCase bool
}

// savedSettings is git's answer, with what shows that it is still current.
type savedSettings struct {
	ignoreSettings
	asked   time.Time
	files   []string
	content []byte
}

// settingsByRoot holds a savedSettings for each repository that git was asked about.
var settingsByRoot sync.Map

// readSettings asks git for the settings of the folder at root. Every capture hook
// needs them, so git is not started when no configuration file could set them, or
// when none has changed since it was last asked. With an error, they are the defaults.
func readSettings(root string) (ignoreSettings, error) {
	defaults := ignoreSettings{excludesFile: filepath.Join(userGitFolder(), "ignore")}
	files := configFiles(root)
	content := bytes.ToLower(readAll(files))
	mentions := func(word string) bool { return bytes.Contains(content, []byte(word)) }
	if !slices.ContainsFunc([]string{"excludesfile", "ignorecase", "include"}, mentions) {
		return defaults, nil
	}
	if own, _ := GitDirs(root); own != "" {
		files = append(files, filepath.Join(own, "HEAD")) // An include can depend on the branch.
	}
	if found, ok := settingsByRoot.Load(root); ok {
		saved := found.(savedSettings)
		if time.Since(saved.asked) < settingsLifetime && bytes.Equal(saved.content, readAll(slices.Concat(files, saved.files))) {
			return saved.ignoreSettings, nil
		}
	}
	saved, err := askSettings(root, defaults)
	switch {
	case errors.Is(err, gitcmd.ErrNoGit):
		return defaults, nil
	case err != nil:
		return defaults, fmt.Errorf("cannot learn what git ignores in %s: %w", root, err)
	}
	saved.content = readAll(slices.Concat(files, saved.files))
	settingsByRoot.Store(root, saved)
	return saved.ignoreSettings, nil
}

// askSettings lists git's whole configuration, for the files that it comes from, and then has git interpret the two values.
func askSettings(root string, defaults ignoreSettings) (savedSettings, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	git := gitcmd.Runner{Dir: root}
	git.GitDir, _ = GitDirs(root)
	saved := savedSettings{ignoreSettings: defaults, asked: time.Now()}
	listing, err := git.Output(ctx, "config", "-z", "--list", "--show-origin", "--name-only")
	entries := gitcmd.Entries(listing)
	for _, entry := range entries {
		if file, isFile := strings.CutPrefix(entry, "file:"); isFile && !slices.Contains(saved.files, paths.From(root, file)) {
			saved.files = append(saved.files, paths.From(root, file))
		}
	}
	get := func(key, kind string) (value string, isSet bool) {
		if err != nil || !slices.Contains(entries, key) {
			return "", false
		}
		var output []byte
		output, err = git.Output(ctx, "config", "-z", "--type", kind, "--get", key)
		return strings.TrimSuffix(string(output), "\x00"), true
	}
	if file, isSet := get("core.excludesfile", "path"); isSet {
		saved.excludesFile = paths.From(root, file)
	}
	value, _ := get("core.ignorecase", "bool")
	saved.ignoreCase = value == "true"
	return saved, err
}

func userGitFolder() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git")
}

// configFiles returns the files that git reads before it follows any include.
func configFiles(root string) []string {
	files := []string{
		"/etc/gitconfig", filepath.Join(userGitFolder(), "config"), filepath.Join(os.Getenv("HOME"), ".gitconfig"),
		os.Getenv("GIT_CONFIG_SYSTEM"), os.Getenv("GIT_CONFIG_GLOBAL"),
	}
	if executable, err := exec.LookPath("git"); err == nil { // A git from Homebrew or conda has its own etc.
		files = append(files, filepath.Join(executable, "..", "..", "etc", "gitconfig"))
	}
	if own, common := GitDirs(root); own != "" {
		files = append(files, filepath.Join(common, "config"), filepath.Join(own, "config.worktree"))
	}
	return files
}

// readAll joins the content of those files that can be read.
func readAll(files []string) (joined []byte) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(file) // Git reports a file that it cannot read.
			joined = append(joined, content...)
		}
		joined = append(joined, 0)
	}
	return joined
}
