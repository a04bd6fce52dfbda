// Command crdpatch makes Kubernetes CRDs install on the versions that you name, says what
// that cost, and proves it on real API servers.
package main

import (
	"github.com/crdpatch/crdpatch/internal/cli"
	"github.com/crdpatch/crdpatch/internal/cli/servercmd"
)

func main() { cli.Main(servercmd.Verify, servercmd.Servers, servercmd.Embedded) }
