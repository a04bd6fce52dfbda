// Package release holds the tests of how crdpatch reaches users: go install, the archives,
// the GitHub Action and the pre-commit hooks. Those that compile it anew have the build tag
// release, and `make release-check` runs them.
package release
