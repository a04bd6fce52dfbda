// Package startup keeps the garbage collector idle while the linked libraries initialise.
// They allocate enough for several collections, which would be a quarter of a short run. The next
// one is then due after some 75 MiB, which even a build of 5 MB of CRDs does not reach.
//
// It imports nothing, so that Go initialises it before them. That rules out runtime/debug.
package startup

// ballast counts as live heap, which puts the next collection that much further off.
// Its pages are never touched, so it takes no memory.
var ballast = make([]byte, 40<<20) //nolint:unused // it works by being there

// Done lets the collector go back to its usual pace.
func Done() { ballast = nil }
