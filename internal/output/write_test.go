//go:build unix

package output

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q (%v), want %q", path, got, err, want)
	}
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestUnchangedFileIsNotTouched(t *testing.T) {
	dir := t.TempDir()
	same, other := filepath.Join(dir, "same.yaml"), filepath.Join(dir, "other.yaml")
	put(t, same, "a")
	put(t, other, "a")
	past := time.Now().Add(-time.Hour).Truncate(time.Second)
	must(t, os.Chtimes(same, past, past))

	changed, err := Write(t.Context(), []File{{same, []byte("a")}, {other, []byte("b")}})
	must(t, err)
	if info, _ := os.Stat(same); !info.ModTime().Equal(past) || !slices.Equal(changed, []string{other}) {
		t.Errorf("changed %q; the equal file has the time %v", changed, info.ModTime())
	}
	wantText(t, other, "b")
}

func TestReplacedFileKeepsItsModeAndNewOneObeysTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	dir := t.TempDir()
	old, fresh := filepath.Join(dir, "old.yaml"), filepath.Join(dir, "new.yaml")
	put(t, old, "a")
	must(t, os.Chmod(old, 0o464))
	_, err := Write(t.Context(), []File{{old, []byte("b")}, {fresh, []byte("b")}})
	must(t, err)
	for path, want := range map[string]fs.FileMode{old: 0o464, fresh: 0o640} {
		if info, _ := os.Stat(path); info.Mode() != want {
			t.Errorf("%s has the mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestWriteGoesThroughSymbolicLinks(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "real", "a.yaml"), "old")
	links := map[string]string{"live.yaml": "real/a.yaml", "dangling.yaml": "real/b.yaml", "folder": "real"}
	for link, target := range links {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	_, err := Write(t.Context(), []File{
		{filepath.Join(dir, "live.yaml"), []byte("a")},
		{filepath.Join(dir, "dangling.yaml"), []byte("b")},
		{filepath.Join(dir, "folder", "c.yaml"), []byte("c")},
	})
	must(t, err)
	for _, name := range []string{"a", "b", "c"} {
		wantText(t, filepath.Join(dir, "real", name+".yaml"), name)
	}
	for link, want := range links {
		if target, _ := os.Readlink(filepath.Join(dir, link)); target != want {
			t.Errorf("%s is no longer a link to %s", link, want)
		}
	}
}

func TestLoopOfLinksIsAnError(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop.yaml")
	must(t, os.Symlink("loop.yaml", loop))
	if _, err := Write(t.Context(), []File{{loop, nil}}); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("got %v", err)
	}
}

func TestPipeIsWrittenAndNotReplaced(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe.yaml")
	must(t, syscall.Mkfifo(pipe, 0o600))
	read := make(chan []byte)
	go func() {
		data, _ := os.ReadFile(pipe)
		read <- data
	}()
	_, err := Write(t.Context(), []File{{pipe, []byte("a")}})
	must(t, err)
	if info, _ := os.Stat(pipe); info.Mode()&fs.ModeNamedPipe == 0 {
		t.Fatal("the pipe was replaced")
	}
	if data := <-read; string(data) != "a" {
		t.Errorf("the reader got %q", data)
	}
}

func TestOneFailureLeavesEverythingAsItWas(t *testing.T) {
	for name, blocked := range map[string]string{"a folder in the way": "taken", "a file for a folder": "a.yaml/b.yaml", "a folder of this run": "new"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			put(t, filepath.Join(dir, "a.yaml"), "old")
			must(t, os.Mkdir(filepath.Join(dir, "taken"), 0o777))
			_, err := Write(t.Context(), []File{
				{filepath.Join(dir, "a.yaml"), []byte("new")},
				{filepath.Join(dir, "new", "deep", "b.yaml"), []byte("new")},
				{filepath.Join(dir, blocked), []byte("new")},
			})
			if err == nil || !strings.Contains(err.Error(), blocked) {
				t.Errorf("got %v, want an error that names %s", err, blocked)
			}
			wantText(t, filepath.Join(dir, "a.yaml"), "old")
			wantNames(t, dir, "a.yaml", "taken")
		})
	}
}

func TestCancelledWriteChangesNothing(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Write(ctx, []File{{filepath.Join(dir, "a.yaml"), []byte("a")}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantNames(t, dir)
}

const childDir = "OUTPUT_TEST_DIR"

// child runs the calling test again in a process of its own, which writes into dir.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childDir+"="+dir)
	return cmd
}

// A limit on the size of files fails a write partway, as a full disk does.
func TestFullDiskLeavesEarlierFilesWhole(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 16, Max: 1 << 16}))
		_, err := Write(t.Context(), []File{{filepath.Join(dir, "a.yaml"), []byte("fits")}, {filepath.Join(dir, "b.yaml"), make([]byte, 1<<17)}})
		if !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), "b.yaml") {
			t.Fatalf("got %v", err)
		}
		return
	}
	dir := t.TempDir()
	put(t, filepath.Join(dir, "a.yaml"), "old a")
	put(t, filepath.Join(dir, "b.yaml"), "old b")
	if out, err := child(t, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantText(t, filepath.Join(dir, "a.yaml"), "old a")
	wantText(t, filepath.Join(dir, "b.yaml"), "old b")
	wantNames(t, dir, "a.yaml", "b.yaml")
}

func TestKillMidWriteLeavesEachFileWhole(t *testing.T) {
	const size = 1 << 20
	names := []string{"a.yaml", "b.yaml", "c.yaml"}
	if dir := os.Getenv(childDir); dir != "" {
		for round := range 10_000 {
			var files []File
			for _, name := range names {
				files = append(files, File{filepath.Join(dir, name), bytes.Repeat([]byte{byte('a' + round%26)}, size)})
			}
			_, err := Write(t.Context(), files)
			must(t, err)
			_, _ = fmt.Fprintln(os.Stdout, "written")
		}
		return
	}
	for attempt := range 12 {
		dir := t.TempDir()
		cmd := child(t, dir)
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "written\n" {
			t.Fatalf("the writer said %q", line)
		}
		time.Sleep(time.Duration(attempt) * 700 * time.Microsecond)
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(dir, name))
			must(t, err)
			if len(data) != size || bytes.Count(data, data[:1]) != size {
				t.Fatalf("%s is torn, with %d bytes", name, len(data))
			}
		}
		folder, err := ParsePath("", dir)
		must(t, err)
		if len(folder.Fitting()) != len(names) {
			t.Fatalf("a leftover passes for a manifest: %q", folder.Fitting())
		}
	}
}

func TestFailedRenameTakesBackTheEarlierOnes(t *testing.T) {
	dir := t.TempDir()
	replaced, added, blocked := filepath.Join(dir, "a.yaml"), filepath.Join(dir, "b.yaml"), filepath.Join(dir, "c.yaml")
	put(t, replaced, "earlier")
	var staged []*staging
	for _, path := range []string{replaced, added, blocked} {
		s := &staging{File: File{Path: path, Data: []byte("new")}, target: path}
		must(t, s.prepare())
		staged = append(staged, s)
	}
	must(t, os.Mkdir(blocked, 0o777))
	changed, err := commit(staged)
	if err == nil || !strings.HasPrefix(err.Error(), "cannot write "+blocked) || changed != nil {
		t.Errorf("got %q and %v, want only an error about %s", changed, err, blocked)
	}
	for _, s := range staged {
		s.discard()
	}
	wantText(t, replaced, "earlier")
	wantNames(t, dir, "a.yaml", "c.yaml")
}
