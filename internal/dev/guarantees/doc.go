// Package guarantees holds the property tests of build's guarantees, on random schemas,
// objects and targets. It has no code of its own.
package guarantees
