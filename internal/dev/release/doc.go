// Package release holds the tests of how crdpatch reaches users: go install, the archives, the
// GitHub Action, the pre-commit hooks, and the promise that what was released keeps working.
// Those that compile it anew have the build tag release, and `make release-check` runs them.
package release
