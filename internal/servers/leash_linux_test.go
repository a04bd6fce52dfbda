//go:build integration

package servers

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// processesUnder returns the command lines that name the folder.
func processesUnder(dir string) []string {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	var found []string
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), dir) {
			found = append(found, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return found
}

func TestNoServerOutlivesAProgramThatNeverStopsIt(t *testing.T) {
	genuine := realServer(t, "1.34")
	self, err := os.Executable()
	must(t, err)
	for name, end := range map[string]func(pid int) error{
		"Ctrl-C":               func(pid int) error { return syscall.Kill(-pid, syscall.SIGINT) },
		"SIGTERM":              func(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) },
		"SIGKILL":              func(pid int) error { return syscall.Kill(pid, syscall.SIGKILL) },
		"SIGKILL to its group": func(pid int) error { return syscall.Kill(-pid, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			temp := t.TempDir()
			holder := exec.CommandContext(t.Context(), self, "hold", "1.34", "embedded")
			holder.Env = append(os.Environ(), "TMPDIR="+temp)
			holder.Stderr = os.Stderr
			holder.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			output, err := startWithPipes(holder)
			must(t, err)
			_, err = bufio.NewReader(output).ReadString('\n')
			must(t, err)
			running := strings.Join(processesUnder(temp), "\n")
			for _, server := range []string{genuine.apiServer(), program(genuine.Dir, etcd), self + " embedded"} {
				if !strings.Contains(running, server) {
					t.Fatalf("%s is not among:\n%s", server, running)
				}
			}

			must(t, end(holder.Process.Pid))
			for deadline := time.Now().Add(30 * time.Second); len(processesUnder(temp)) > 0 || names(temp) != ""; {
				if time.Now().After(deadline) {
					t.Fatalf("left running: %q\nleft on disk: %s", processesUnder(temp), names(temp))
				}
				time.Sleep(20 * time.Millisecond)
			}
			_ = holder.Wait()
		})
	}
}
