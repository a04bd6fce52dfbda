//go:build integration

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// commandLinesUnder returns those of all processes that name the folder.
func commandLinesUnder(dir string) string {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	var found strings.Builder
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), dir) {
			found.WriteString(strings.ReplaceAll(string(line), "\x00", " ") + "\n")
		}
	}
	return found.String()
}

func TestNoServerSurvivesASignalToVerify(t *testing.T) {
	if _, err := exec.LookPath("micromamba"); err == nil && os.Getenv("CRDPATCH_SOURCES") == "" {
		t.Setenv("CRDPATCH_SOURCES", "conda-forge")
	}
	if output, err := exec.Command("crdpatch", "servers", "install", "1.34").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, c := range []struct {
		signal syscall.Signal
		server string
		// running is part of the server's command line.
		running string
	}{
		{syscall.SIGINT, "1.34", "--secure-port"},
		{syscall.SIGTERM, "1.34", "--secure-port"},
		{syscall.SIGKILL, "1.34", "--secure-port"},
		{syscall.SIGINT, "embedded", " embedded "},
		{syscall.SIGTERM, "embedded", " embedded "},
		{syscall.SIGKILL, "embedded", " embedded "},
	} {
		t.Run(c.server+" "+c.signal.String(), func(t *testing.T) {
			temp := t.TempDir()
			crds := filepath.Join(repository, "testdata", "cases", "required-with-default.yaml")
			verify := exec.CommandContext(t.Context(), "crdpatch", "verify", "--no-config", crds, "--server", c.server)
			verify.Env = append(os.Environ(), "TMPDIR="+temp)
			verify.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := verify.Start(); err != nil {
				t.Fatal(err)
			}
			left := func() string {
				files, _ := filepath.Glob(filepath.Join(temp, "*"))
				return commandLinesUnder(temp) + strings.Join(files, "\n")
			}
			await := func(done func() bool) {
				t.Helper()
				for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatalf("gave up waiting, with:\n%s", left())
					}
				}
			}
			await(func() bool { return strings.Contains(left(), c.running) })

			to := verify.Process.Pid
			if c.signal == syscall.SIGINT {
				to = -to // a terminal sends Ctrl-C to the whole group
			}
			if err := syscall.Kill(to, c.signal); err != nil {
				t.Fatal(err)
			}
			_ = verify.Wait()
			if code := verify.ProcessState.ExitCode(); c.signal != syscall.SIGKILL && code != 2 {
				t.Errorf("exit %d", code)
			}
			// On a busy machine, the command does not wait for its servers to end.
			await(func() bool { return left() == "" })
		})
	}
}

func TestNoWebhookSurvivesVerify(t *testing.T) {
	// Each command starts a helper that ignores polite signals. Both name the test's folder.
	const helper = `(trap '' INT TERM HUP; exec sh -c 'while sleep 1; do :; done' "$TMPDIR") & `
	for _, c := range []struct {
		name, command string
		exit          int
	}{
		{"a pass", `relabel "$TMPDIR"`, 0},
		{"a failure", `relabel size "$TMPDIR"`, 1},
		{"its own exit", `exit 3`, 2},
		{"Ctrl-C", `kill -INT $PPID; relabel "$TMPDIR"`, 2},
		{"SIGKILL", `relabel "$TMPDIR" & kill -KILL $PPID; wait`, -1},
	} {
		t.Run(c.name, func(t *testing.T) {
			temp := t.TempDir()
			verify := exec.CommandContext(t.Context(), "crdpatch", "verify", "--no-config", "testdata/webhook.yaml", "--webhook-command", helper+c.command)
			verify.Env = append(os.Environ(), "TMPDIR="+temp)
			output, _ := verify.CombinedOutput()
			if verify.ProcessState.ExitCode() != c.exit {
				t.Errorf("%v:\n%s", verify.ProcessState, output)
			}
			for deadline := time.Now().Add(time.Minute); commandLinesUnder(temp) != ""; time.Sleep(5 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("it left:\n%s", commandLinesUnder(temp))
				}
			}
		})
	}
}

func TestAnEtcdThatDiesIsBlamedOnNothingElse(t *testing.T) {
	temp := t.TempDir()
	verify := exec.CommandContext(t.Context(), "crdpatch", "verify", "--no-config", filepath.Join(repository, "testdata", "crds"), "--server", "1.34")
	verify.Env = append(append(os.Environ(), inheritedEnvironment(t)...), "TMPDIR="+temp)
	pipe, err := verify.StderrPipe()
	verify.Stdout = verify.Stderr
	if err := errors.Join(err, verify.Start()); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	for line := ""; !strings.Contains(line, "trying"); {
		if line, err = output.ReadString('\n'); err != nil {
			t.Fatalf("no trial began: %s", line)
		}
	}
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); bytes.Contains(line, []byte("--data-dir="+temp)) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			_ = syscall.Kill(id, syscall.SIGKILL)
		}
	}
	rest, _ := io.ReadAll(output)
	_ = verify.Wait()
	if said := string(rest); verify.ProcessState.ExitCode() != 2 || !strings.Contains(said, "its etcd has ended") || strings.Contains(said, "kubectl") {
		t.Errorf("exit %d:\n%s", verify.ProcessState.ExitCode(), said)
	}
}
