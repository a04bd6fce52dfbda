//go:build integration

package main

import "testing"

// TestIntegrationScript runs the scripts that need a server, or a tool that `make tools` installs.
func TestIntegrationScript(t *testing.T) { runScripts(t, "testdata/script/integration") }
