//go:build !unix

package servers

import "os/exec"

// leash does nothing here: envtest's Stop kills a server at once, and a console's Ctrl-C reaches it.
type leash struct{}

func newLeash(string) (*leash, error) { return &leash{}, nil }

func (*leash) tie(server string, _ []string) (string, error) { return server, nil }

func (*leash) cut() {}

func detach(*exec.Cmd) {}
