//go:build !unix

package servers

import (
	"os/exec"
	"strconv"
)

// leash does nothing here: envtest's Stop kills a server at once, and a console's Ctrl-C reaches it.
type leash struct{}

func newLeash(string) (*leash, error) { return &leash{}, nil }

func (*leash) tie(server string, _ []string) (string, error) { return server, nil }

func (*leash) cut() {}

func killUnleashed(child *exec.Cmd) { _ = child.Process.Kill() }

func detach(*exec.Cmd) {}

func leashedShell(command string) (child *exec.Cmd, cut func(), err error) {
	child = exec.Command("cmd", "/C", command)
	return child, func() {
		if child.Process != nil {
			_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(child.Process.Pid)).Run()
		}
	}, nil
}
