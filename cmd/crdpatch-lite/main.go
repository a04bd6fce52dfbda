// Command crdpatch-lite is crdpatch without the commands that need an API server.
// It compiles in less than half the time, which suits go generate and Makefiles.
package main

import "github.com/crdpatch/crdpatch/internal/cli"

func main() { cli.Lite() }
