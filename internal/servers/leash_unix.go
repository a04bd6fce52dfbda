//go:build unix

package servers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// leash ties servers to this process. envtest starts each in a process group of its own, out of
// reach of any signal to ours. So each runs under a script that reads a pipe which only we hold
// open: however we end, the pipe closes, and the script kills its server and removes the folder.
type leash struct {
	dir  string
	pipe *os.File
}

// The script opens the pipe for writing first, or it would block if we were already gone.
// It empties the environment, from which servers take flags and feature gates. With GOGC=300, thousands of cases take a tenth less time.
const leashScript = `#!/bin/sh
server=%s dir=%s
if [ "$1" = --help ]; then echo %s; exit; fi
trap '' TERM PIPE
exec 4<>"$dir/leash" 3<"$dir/leash" 4>&-
/usr/bin/env -i GOGC=300 /bin/sh -c 'exec "$0" "$@"' "$server" "$@" 3<&- &
running=$!
exec >/dev/null 2>&1
{ read -r _ <&3; kill -KILL $running; } &
watcher=$!
wait $running
kill -KILL $watcher
wait
command -p rm -rf "$dir"
`

func newLeash(dir string) (*leash, error) {
	path := filepath.Join(dir, "leash")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("cannot make a pipe in %s: %w", dir, err)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	return &leash{dir: dir, pipe: pipe}, err
}

// tie returns a program that runs the server on the leash. envtest reads --help to learn which
// flags a server has, and these flags are the answer, which saves running a large binary twice.
func (l *leash) tie(server string, flags []string) (string, error) {
	path := filepath.Join(l.dir, filepath.Base(server))
	// A child forked while the file is open would keep it "busy" for us.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, fmt.Appendf(nil, leashScript, quote(server), quote(l.dir), quote(strings.Join(flags, "\n"))), 0o700)
}

// cut ends every server on the leash.
func (l *leash) cut() { _ = l.pipe.Close() }

// killUnleashed has nothing to do, since cut reaches each server.
func killUnleashed(*exec.Cmd) {}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// detach keeps a signal to our process group from a child that must outlive us to tidy up.
func detach(child *exec.Cmd) { child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// webhookScript runs a command, and kills its whole process group when its standard input closes,
// which only we hold open.
const webhookScript = `exec 3<&0 </dev/null
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &
exec /bin/sh -c "$1" 3<&-
`

// leashedShell prepares a shell command that ends, with all that it starts, on cut or with this process.
func leashedShell(command string) (child *exec.Cmd, cut func(), err error) {
	theirs, ours, err := os.Pipe()
	child = exec.Command("/bin/sh", "-c", webhookScript, "sh", command)
	child.Stdin = theirs
	detach(child)
	return child, func() { _, _ = ours.Close(), theirs.Close() }, err
}
